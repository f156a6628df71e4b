from contextlib import suppress

from celery import shared_task
from django.utils import timezone

from core.errors import AppError
from core.jobs.models import Job, JobStatus
from knowledge.catalog.models import Source
from knowledge.catalog.retrieval.jobs import budget_of, embed_soon, latest_job
from knowledge.search.embedder import Embedder
from knowledge.search.paying import UNAFFORDABLE_PAUSE
from knowledge.search.spaces import active_space
from providers.accounting import Unaffordable, UnknownPrice


@shared_task
def resume_embedding() -> None:
    """Starts again what was given up, once the model answers, however long it was away."""
    with suppress(AppError):
        for source in Source.objects.all():
            if (job := latest_job(source)) and _is_stalled(job):
                with suppress(Unaffordable):  # which holds up no other source
                    space = active_space()
                    Embedder.of(space.model, space.dimensions).probe(budget_of(source))
                    embed_soon(source.spec)


def _is_stalled(job: Job) -> bool:
    if job.status != JobStatus.FAILED or not (job.error and job.finished_at):
        return False
    was_unaffordable = job.error["code"] in (Unaffordable.code, UnknownPrice.code)
    return not was_unaffordable or job.finished_at + UNAFFORDABLE_PAUSE < timezone.now()
