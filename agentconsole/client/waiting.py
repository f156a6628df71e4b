"""Waits for work that a command has started, which the API shows at one path."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from agentconsole.client.api import Client, Refused
from core.errors import AppError

POLL_SECONDS = 0.5
PATIENCE_SECONDS = 60  # with a server that has stopped answering, as during a deployment
GOING = ("queued", "running", "waiting")


def follow(client: Client, path: str, work: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The work as it stands, again and again. The last has ended."""
    answered_at = time.monotonic()
    yield work
    while work["status"] in GOING:
        time.sleep(POLL_SECONDS)
        try:
            work = client.request("GET", path).json()
        except AppError as error:
            is_final = isinstance(error, Refused) and error.status < 500
            if is_final or time.monotonic() - answered_at > PATIENCE_SECONDS:
                raise
        else:
            answered_at = time.monotonic()
            yield work


def cancel(client: Client, path: str) -> bool:
    """False if it has ended, or cannot be reached."""
    with suppress(AppError):
        client.request("POST", f"{path}/cancel", timeout=10)
        return True
    return False


@contextmanager
def interrupted_by_sigterm() -> Iterator[None]:
    """That is how CI stops a job."""
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
