"""How async code visits the database."""

from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from channels.db import DatabaseSyncToAsync

P = ParamSpec("P")
T = TypeVar("T")

# Fewer threads than pooled connections, so that a burst of turns leaves some for the console.
_threads = ThreadPoolExecutor(4, thread_name_prefix="database")


def database_visit(function: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """Makes `function` awaitable. It holds a thread and a connection only while it runs."""
    return DatabaseSyncToAsync(function, thread_sensitive=False, executor=_threads)
