from celery import shared_task

from agents.workflows.engine import sweeping
from agents.workflows.engine.pruning import prune_runs
from core.jobs import enqueue


@shared_task
def sweep_attempts() -> None:
    sweeping.end_orphans()
    sweeping.time_out_overdue()
    sweeping.wake_ready()


@shared_task
def prune_old_runs() -> None:
    enqueue(prune_runs, None, subject="Old workflow runs", key="all")
