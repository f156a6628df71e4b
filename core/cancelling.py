"""Cancelling a task that talks to Redis."""

import asyncio
from typing import Any

AGAIN_SECONDS = 0.5


def cancel_for_good(task: asyncio.Task[Any]) -> None:
    """redis-py sends inside `asyncio.wait_for`, which in Python 3.11 can swallow a cancellation."""
    if task.cancel():
        again = task.get_loop().call_later(AGAIN_SECONDS, cancel_for_good, task)
        task.add_done_callback(lambda _: again.cancel())
