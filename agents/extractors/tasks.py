from celery import shared_task

from agents.extractors.jobs import finish_those_that_waited


@shared_task
def finish_waiting_extractions() -> None:
    finish_those_that_waited()
