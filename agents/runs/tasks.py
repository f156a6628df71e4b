from celery import shared_task

from agents.runs.models import Run
from agents.runs.store import interrupt_abandoned


@shared_task
def interrupt_abandoned_runs() -> None:
    interrupt_abandoned(Run.objects.all())
