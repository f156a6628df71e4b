"""Work that goes side by side on the worker's event loop, while its job's thread stores it."""

import asyncio
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from typing import TypeVar

from agents.runs.unattended import submit
from core.errors import AppError
from core.jobs.running import release_connection
from evals.running.sitting import Sitting, Void

T = TypeVar("T")

AT_ONCE = 4  # such jobs in one worker, which has other jobs for the rest of its threads
LOOK_AGAIN = timedelta(seconds=3)
STORE_SECONDS = 0.5

_seats = threading.BoundedSemaphore(AT_ONCE)


@contextmanager
def seat() -> Iterator[bool]:
    """False if this worker has none free."""
    is_seated = _seats.acquire(blocking=False)
    try:
        yield is_seated
    finally:
        if is_seated:
            _seats.release()


def work_in_lanes(
    sitting: Sitting,
    due: Iterator[Awaitable[T]],
    lanes: int,
    *,
    store: Callable[[list[T], Decimal | None], None],
    report: Callable[[], None],
) -> None:
    """Until nothing is due or the sitting halts. An error from either callback stops the work.

    `store` is given what has finished since it was last called, and all that has been spent.
    """
    finished: deque[T] = deque()

    def store_finished() -> None:
        pieces = [finished.popleft() for _ in range(len(finished))]
        store(pieces, submit(_spent(sitting)).result())

    work = submit(_await_all(sitting, due, finished, lanes))
    release_connection()
    try:
        while wait([work], STORE_SECONDS).not_done:
            store_finished()
            report()
    finally:
        if not work.done():
            submit(_stop(sitting))
            wait([work])
        store_finished()  # which a worker that is stopping still may
    work.result()


async def _await_all(
    sitting: Sitting, due: Iterator[Awaitable[T]], finished: deque[T], lanes: int
) -> None:
    async def lane() -> None:
        try:
            while not sitting.halt and (piece := next(due, None)):
                finished.append(await piece)
        except Void:
            pass
        except AppError as error:
            sitting.halted(error)
        except Exception:
            sitting.stop()
            raise

    for error in await asyncio.gather(*(lane() for _ in range(lanes)), return_exceptions=True):
        if error:
            raise error


async def _spent(sitting: Sitting) -> Decimal | None:
    return sitting.spending.spent_usd


async def _stop(sitting: Sitting) -> None:
    sitting.stop()
