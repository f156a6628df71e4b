from typing import Any

from celery import shared_task
from celery.signals import worker_shutdown

from agents.runs.approvals.deciding import expire_overdue
from agents.runs.background.reporting import queue_reports
from agents.runs.models import Run
from agents.runs.store import interrupt_abandoned
from agents.runs.unattended import wait_for_runs


@shared_task
def expire_approvals() -> None:
    expire_overdue()


@shared_task
def interrupt_abandoned_runs() -> None:
    interrupt_abandoned(Run.objects.all())


@shared_task
def report_ended_runs() -> None:
    queue_reports()


@worker_shutdown.connect
def interrupt_own_runs(**signal: Any) -> None:
    wait_for_runs(interrupt=True)
