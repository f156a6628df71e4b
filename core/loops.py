"""What the tasks of one event loop share."""

import asyncio
import time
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


def until_next_tick(seconds: float) -> float:
    """All who wait so long wake together, which costs far less than each waking alone."""
    wait = seconds - time.monotonic() % seconds
    return wait if wait > seconds / 10 else wait + seconds  # a timer may fire just before its tick
