from celery import shared_task

from knowledge.indexing.sweeping import sweep


@shared_task
def sweep_retired_versions() -> None:
    sweep()
