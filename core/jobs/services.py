"""Asking for a job, cancelling it and retrying it."""

from datetime import datetime
from functools import partial
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Value
from django.db.models.functions import Least, Now

from core.accounts.caller import Caller
from core.errors import AppError, Conflict, NotFound
from core.jobs.attempts import give_up
from core.jobs.broker import deliver
from core.jobs.kinds import JobKind, kind_named
from core.jobs.models import RETRYABLE, Job, JobQuerySet, JobStatus
from core.text import storable


def enqueue(
    kind: JobKind,
    caller: Caller | None,
    /,
    *,
    subject: str = "",
    key: str = "",
    not_before: datetime | None = None,
    **arguments: Any,
) -> Job:
    """Adds a job in the current transaction. A worker hears of it when that commits.

    While a job of this kind and `key` is unfinished, it is returned instead, with the arguments
    that it had. If it is running it will run once more, so that it misses nothing.
    """
    start = Value(not_before) if not_before else Now()
    fields = {
        "queue": kind.queue,
        "max_attempts": kind.max_attempts,
        "owner_id": caller.user_id if caller else None,
        "token_id": caller.token_id if caller else None,
        "subject": storable(subject),
        "arguments": arguments,
        "not_before": start,
    }
    with transaction.atomic(savepoint=False):
        if key:
            unfinished = Job.objects.unfinished().select_for_update()
            job, is_new = unfinished.get_or_create(kind=kind.name, key=key, defaults=fields)
            if not is_new:
                turn = "repeat_at" if job.status == JobStatus.RUNNING else "not_before"
                Job.objects.filter(id=job.id).update(**{turn: Least(turn, start)})
        else:
            job = Job.objects.create(kind=kind.name, **fields)
        _deliver_on_commit(job)
    return job


def cancel_job(caller: Caller, job: Job) -> None:
    """At once. An attempt that is running can commit nothing more, and stops at its next report."""
    error = AppError(f"Cancelled by {caller.username}.", code="cancelled")
    if not give_up(job, _row_of(caller, job).unfinished(), error, JobStatus.CANCELLED):
        raise Conflict("This job has already finished.", code="job_finished")


@transaction.atomic
def retry_job(caller: Caller, job: Job) -> None:
    """Queues a failed or cancelled job again, with all of its attempts."""
    ended = _row_of(caller, job).filter(status__in=RETRYABLE)
    kind = kind_named(job.kind)
    if kind and kind.on_retry and ended.exists():
        kind.on_retry(**job.arguments)
    afresh = {"attempts": 0, "done": 0, "total": 0, "message": "", "error": None}
    try:
        queued = ended.update(
            status=JobStatus.QUEUED, not_before=Now(), started_at=None, finished_at=None, **afresh
        )
    except IntegrityError:
        raise Conflict("A newer job is already doing this work.", code="job_superseded") from None
    if not queued:
        raise Conflict("Only a failed or cancelled job can be retried.", code="job_not_retryable")
    _deliver_on_commit(job)


def _row_of(caller: Caller, job: Job) -> JobQuerySet:
    row = Job.objects.visible_to(caller).filter(id=job.id)
    if not row.exists():
        raise NotFound(f"There is no job “{job.id}”.")
    return row


def _deliver_on_commit(job: Job) -> None:
    transaction.on_commit(partial(deliver, job.id, job.queue))
