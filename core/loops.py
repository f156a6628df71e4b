"""Things that belong to one event loop."""

import asyncio
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

T = TypeVar("T")


def one_per_loop(make: Callable[[], T]) -> Callable[[], T]:
    """Like `functools.cache`, but with a value for each running event loop."""
    made: dict[asyncio.AbstractEventLoop, T] = {}

    @wraps(make)
    def get() -> T:
        loop = asyncio.get_running_loop()
        if loop not in made:
            for closed in [other for other in list(made) if other.is_closed()]:
                made.pop(closed, None)
            made[loop] = make()
        return made[loop]

    return get
