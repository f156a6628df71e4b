"""The life of an attempt: how it takes a job, and each way that it lets go of it."""

import logging
import random
from datetime import timedelta
from typing import Any

from django.db import OperationalError, transaction
from django.db.models import F
from django.db.models.functions import Now

from core.errors import AppError
from core.jobs.kinds import kind_named
from core.jobs.models import Job, JobQuerySet, JobStatus
from core.jobs.running import LEASE, RunningJob, Stopped, keeping_lease, release_connection
from core.monitoring.ids import working_for
from core.text import storable_json

logger = logging.getLogger(__name__)

FIRST_BACKOFF = timedelta(seconds=5)
LONGEST_BACKOFF = timedelta(minutes=10)
_NO_LEASE = {"lease": None, "lease_until": None, "repeat_at": None}


def attempt_next(jobs: JobQuerySet) -> bool:
    """Works on the first of `jobs` that is due. False if none is."""
    try:
        if job := claim(jobs):
            with working_for(job_id=str(job.id)):
                _attempt(job)
        return job is not None
    finally:
        release_connection()


def claim(jobs: JobQuerySet) -> Job | None:
    """The attempt is counted before it starts, so that one that kills its worker counts too."""
    first_due, parameters = jobs.due().values("id")[:1].query.sql_with_params()
    claimed = Job.objects.raw(
        f"""UPDATE jobs_job
            SET status = 'running', attempts = attempts + 1, done = 0, total = 0, message = '',
                started_at = statement_timestamp(),
                lease = gen_random_uuid(), lease_until = statement_timestamp() + %s
            WHERE id = ({first_due} FOR UPDATE SKIP LOCKED) RETURNING *""",
        [LEASE, *parameters],
    )
    return next(iter(claimed), None)


def _attempt(job: Job) -> None:
    release_connection()
    held = Job.objects.leased_as(job)
    try:
        if not (kind := kind_named(job.kind)):
            raise AppError(f"This version has no job of the kind “{job.kind}”.", code="unknown_job")
        with keeping_lease(job):
            kind.work(RunningJob(job), **job.arguments)
    except Stopped:
        # If the lease is still ours, the worker is stopping, which is no fault of the job.
        held.update(status=JobStatus.QUEUED, attempts=F("attempts") - 1, **_NO_LEASE)
    except AppError as error:
        if getattr(error, "retryable", False):
            asked = timedelta(seconds=getattr(error, "retry_after_seconds", None) or 0)
            retry_later(job, held, error, max(backoff(job.attempts), min(asked, LONGEST_BACKOFF)))
        else:
            give_up(job, held, error)
    except Exception as error:
        logger.exception("Job %s (%s) failed", job.id, job.kind)
        release_connection()  # it may be what broke
        # Only its type, since the text of an unforeseen error may hold anything.
        said = f"Something went wrong ({type(error).__name__}). The worker's log has the details."
        retry_later(job, held, AppError(said), backoff(job.attempts))
    else:
        _succeed(held)


def _succeed(held: JobQuerySet) -> None:
    finished = {"status": JobStatus.SUCCEEDED, "finished_at": Now(), "done": F("total")}
    if not held.filter(repeat_at=None).update(error=None, message="", **finished, **_NO_LEASE):
        again = {"status": JobStatus.QUEUED, "not_before": F("repeat_at"), "attempts": 0}
        held.update(error=None, **again, **_NO_LEASE)


def backoff(attempts: int) -> timedelta:
    """Doubles each time. It is spread, so that jobs that failed together return apart."""
    doubled = FIRST_BACKOFF * 2 ** min(attempts - 1, 20)
    return min(doubled, LONGEST_BACKOFF) * random.uniform(0.5, 1)


def retry_later(job: Job, row: JobQuerySet, error: AppError, delay: timedelta) -> None:
    """`row` finds the job only while this is still the right thing to do to it."""
    if job.attempts >= job.max_attempts:
        give_up(job, row, error)
    else:
        row.update(
            status=JobStatus.QUEUED, not_before=Now() + delay, error=_stored(error), **_NO_LEASE
        )


def give_up(
    job: Job, row: JobQuerySet, error: AppError, status: JobStatus = JobStatus.FAILED
) -> bool:
    """Ends the job and tells its kind, both or neither. False if `row` no longer finds it."""
    if not row.exists():
        return False
    with transaction.atomic():
        _tell_kind(job, error)  # first, for the order of locks: see `RunningJob.committing`
        ended = row.update(status=status, finished_at=Now(), error=_stored(error), **_NO_LEASE)
        transaction.set_rollback(not ended)
    return bool(ended)


def _tell_kind(job: Job, error: AppError) -> None:
    kind = kind_named(job.kind)
    if not (kind and kind.on_give_up):
        return
    try:
        with transaction.atomic():
            kind.on_give_up(error, **job.arguments)
    except OperationalError:
        raise  # The database's trouble passes, and the sweep then ends the job properly.
    except Exception:
        logger.exception("Job %s (%s) ends, though its on_give_up failed", job.id, job.kind)


def _stored(error: AppError) -> Any:
    return storable_json({"code": error.code, "message": error.message})
