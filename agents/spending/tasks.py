from celery import shared_task

from agents.spending import reserving, settling


@shared_task
def settle_abandoned_calls() -> None:
    settling.settle_abandoned()


@shared_task
def advance_tallies() -> None:
    reserving.advance_tallies()
