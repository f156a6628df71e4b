"""Tells a database that is away from a statement that is wrong, and waits for the first."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import psycopg
from django.db import OperationalError

from core.errors import AppError

P = ParamSpec("P")
T = TypeVar("T")

PAUSES_SECONDS = (0.5, 1, 2, 4, 8)  # long enough for PostgreSQL to restart
_CONNECTION_LOST = ("08", "57P")  # the beginnings of SQLSTATE codes


class DatabaseUnavailable(AppError):
    status = 503
    code = "database_unavailable"

    def __init__(self) -> None:
        super().__init__("The database cannot be reached. Try again in a moment.")


def is_outage(error: BaseException) -> bool:
    """An error with no SQLSTATE did not come from the server at all."""
    if not isinstance(error, OperationalError | psycopg.OperationalError):
        return False
    state = getattr(error, "sqlstate", None) or getattr(error.__cause__, "sqlstate", None)
    return not state or state.startswith(_CONNECTION_LOST)


def patiently(visit: Callable[P, Awaitable[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    """For a visit that is harmless to repeat: one that fails may have committed all the same."""

    @wraps(visit)
    async def visit_until_it_works(*arguments: P.args, **options: P.kwargs) -> T:
        for pause in PAUSES_SECONDS:
            try:
                return await visit(*arguments, **options)
            except OperationalError:
                await asyncio.sleep(pause)
        return await visit(*arguments, **options)

    return visit_until_it_works
