from typing import Any

from celery import shared_task
from celery.signals import worker_shutdown

from agents.runs.approvals.deciding import expire_overdue
from agents.runs.background.reporting import queue_reports
from agents.runs.leases import interrupt_abandoned
from agents.runs.models import Run
from agents.runs.retention import apply_retention
from agents.runs.unattended import wait_for_runs
from core.jobs import enqueue
from core.retention.models import Retention


@shared_task
def expire_approvals() -> None:
    expire_overdue()


@shared_task
def interrupt_abandoned_runs() -> None:
    interrupt_abandoned(Run.objects.all())


@shared_task
def report_ended_runs() -> None:
    queue_reports()


@shared_task
def forget_old_words() -> None:
    periods = Retention.current()
    if periods.conversation_days or periods.context_days:
        enqueue(apply_retention, None, subject="Old conversations and contexts", key="all")


@worker_shutdown.connect
def finish_own_runs(**signal: Any) -> None:
    wait_for_runs(interrupt=True)
