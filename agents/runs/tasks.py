from celery import shared_task

from agents.runs.approvals.deciding import expire_overdue
from agents.runs.background.reporting import queue_reports
from agents.runs.models import Run, Webhook
from agents.runs.store import interrupt_abandoned


@shared_task
def expire_approvals() -> None:
    expire_overdue()


@shared_task
def interrupt_abandoned_runs() -> None:
    interrupt_abandoned(Run.objects.all())


@shared_task
def report_ended_runs() -> None:
    queue_reports(Webhook.objects.all())
