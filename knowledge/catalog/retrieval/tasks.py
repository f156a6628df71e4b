from contextlib import suppress

from asgiref.sync import async_to_sync
from celery import shared_task

from core.errors import AppError
from core.jobs.models import JobStatus
from knowledge.catalog.models import Source
from knowledge.catalog.retrieval.jobs import embed_soon, latest_job
from knowledge.search.embedder import Embedder
from knowledge.search.spaces import active_space
from providers.probes import PROBE_SECONDS


@shared_task
def resume_embedding() -> None:
    """Starts again what was given up, once the model answers, however long it was away."""
    stalled = [
        source
        for source in Source.objects.all()
        if (job := latest_job(source)) and job.status == JobStatus.FAILED
    ]
    if stalled:
        with suppress(AppError):
            space = active_space()
            embedder = Embedder.of(space.model, space.dimensions)
            async_to_sync(embedder.embed)(["ready"], seconds=PROBE_SECONDS)
            for source in stalled:
                embed_soon(source.spec)
