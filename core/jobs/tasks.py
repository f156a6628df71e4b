from typing import Any

from celery import shared_task
from celery.signals import worker_ready, worker_shutting_down

from core.jobs import sweeping
from core.jobs.attempts import attempt_next
from core.jobs.kinds import discover_kinds
from core.jobs.models import Job
from core.jobs.running import worker_stopping


@shared_task
def work(job_id: int) -> None:
    """This job if it is still due, then the rest of its queue, whose messages may be lost."""
    named = Job.objects.filter(id=job_id)
    rest = Job.objects.filter(queue=named.values_list("queue", flat=True).first() or "")
    if not worker_stopping.is_set():
        attempt_next(named)
    while not worker_stopping.is_set() and attempt_next(rest):
        pass


@shared_task
def sweep() -> None:
    sweeping.take_back_abandoned()
    sweeping.remind_workers()


@shared_task
def prune() -> None:
    sweeping.forget_old_jobs()


@worker_ready.connect
def prepare_for_first_job(**signal: Any) -> None:
    discover_kinds()


@worker_shutting_down.connect
def hand_jobs_back(**signal: Any) -> None:
    worker_stopping.set()
