"""Finds the jobs that no worker would otherwise come to, and forgets old ones."""

import logging
import random
from datetime import timedelta

import redis

from core.errors import AppError
from core.jobs.attempts import retry_later
from core.jobs.broker import deliver, messages_waiting
from core.jobs.kinds import QUEUES
from core.jobs.models import Job, JobStatus
from core.retention.models import Retention, days_ago

logger = logging.getLogger(__name__)

REMINDERS = 8  # enough to wake every thread of a worker, which then works off the rest
_SPREAD = timedelta(seconds=30)


def take_back_abandoned() -> None:
    error = AppError("The worker stopped in the middle of this job.", code="worker_lost")
    for job in Job.objects.abandoned():
        # A job that kills its worker must not meet the same neighbours at every attempt.
        delay = _SPREAD * (random.random() if job.attempts > 1 else 0)
        retry_later(job, Job.objects.leased_as(job).abandoned(), error, delay)


def remind_workers() -> None:
    """Only where a queue has no message left, so a long line of jobs adds none."""
    for queue in QUEUES:
        due = list(Job.objects.filter(queue=queue).due().values_list("id", flat=True)[:REMINDERS])
        try:
            if due and not messages_waiting(queue):
                for job_id in due:
                    deliver(job_id, queue)
        except redis.RedisError as error:
            logger.warning("Jobs in the %s queue wait until Redis is back: %s", queue, error)


def forget_old_jobs() -> None:
    periods = Retention.current()
    kept_for = {
        JobStatus.SUCCEEDED: periods.job_days,
        JobStatus.CANCELLED: periods.failed_job_days,
        JobStatus.FAILED: periods.failed_job_days,
    }
    for status, days in kept_for.items():
        Job.objects.filter(status=status, finished_at__lt=days_ago(days)).delete()
