"""What a job's function is handed: one attempt, and the lease that lets it write."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection, transaction

from core.accounts.caller import Caller
from core.accounts.models import User
from core.errors import Forbidden
from core.jobs.models import Job
from core.text import storable

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=30)
RENEW_SECONDS = 10.0


class _Stopping(threading.Event):
    _deadline = 0.0

    def set(self) -> None:
        if not self.is_set():
            self._deadline = time.monotonic() + settings.STOP_SECONDS
        super().set()

    @property
    def seconds_left(self) -> float:
        """Of the time that running turns get to finish."""
        return max(0, self._deadline - time.monotonic()) if self.is_set() else 0


worker_stopping = _Stopping()


class Stopped(BaseException):
    """This attempt is over. Like a cancelled task's error, it passes `except Exception`."""


class RunningJob:
    def __init__(self, row: Job) -> None:
        self._row = row
        self.id, self.token_id = row.id, row.token_id

    @property
    def caller(self) -> Caller:
        """Whoever asked for the job, with the rights that they have now."""
        if owner := User.objects.filter(id=self._row.owner_id or 0, is_active=True).first():
            return owner.caller
        raise Forbidden("This job acts as the person who asked for it, who has no account now.")

    @property
    def spender(self) -> Caller:
        """The caller, with the token that asked, so that model calls count against its budget."""
        return replace(self.caller, token_id=self.token_id)

    def report(self, done: int, total: int, message: str = "") -> None:
        """Stores progress. Raises Stopped if the job was cancelled or must go to another worker."""
        self.require_wanted(done=done, total=total, message=storable(message))

    def require_wanted(self, **progress: Any) -> None:
        """Raises Stopped as `report` does, for a wait that has no progress to tell."""
        try:
            self._renew(**progress)
        finally:
            release_connection()
        if worker_stopping.is_set():
            raise Stopped

    @contextmanager
    def committing(self) -> Iterator[None]:
        """A transaction that commits only if this attempt still holds the lease."""
        try:
            with transaction.atomic():
                yield
                # Last, so that the job's row is locked only for the commit. Whoever else locks
                # both it and the rows of its work takes them in this order too.
                self._renew()
        finally:
            release_connection()

    def _renew(self, **progress: Any) -> None:
        if not _renew_lease(self._row, **progress):
            raise Stopped


def _renew_lease(
    job: Job, done: int | None = None, total: int | None = None, message: str | None = None
) -> bool:
    """False if it is lost. Every step ends with this, so it is spared the ORM's cost."""
    parameters: list[Any] = [LEASE, done, total, message, job.id, job.lease]
    with connection.cursor() as cursor:
        cursor.execute(
            """UPDATE jobs_job
               SET lease_until = statement_timestamp() + %s, done = coalesce(%s, done),
                   total = coalesce(%s, total), message = coalesce(%s, message)
               WHERE id = %s AND status = 'running' AND lease = %s""",
            parameters,
        )
        return bool(cursor.rowcount)


@contextmanager
def keeping_lease(job: Job) -> Iterator[None]:
    """Renews from another thread, so that one long step does not look like a lost worker."""
    over = threading.Event()

    def renew_until_over() -> None:
        while not over.wait(RENEW_SECONDS):
            try:
                _renew_lease(job)
            except DatabaseError as error:
                logger.warning("The lease of job %s was not renewed: %s", job.id, error)
            finally:
                connection.close()

    threading.Thread(target=renew_until_over, name=f"lease-{job.id}", daemon=True).start()
    try:
        yield
    finally:
        over.set()


def release_connection() -> None:
    """Back to the pool, until this thread's next query."""
    if not connection.in_atomic_block:
        connection.close()
