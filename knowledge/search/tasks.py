from contextlib import suppress

from asgiref.sync import async_to_sync
from celery import shared_task
from django.db import transaction

from core.errors import AppError
from knowledge.search.embedder import Embedder
from knowledge.search.jobs import catch_up_soon
from knowledge.search.models import Role, Space
from knowledge.search.spaces import backlog, drop_unused_indexes
from providers.probes import PROBE_SECONDS


@shared_task
def tend_index() -> None:
    """Starts catching up once the model answers again, however long it was away."""
    drop_unused_indexes()
    space = Space.objects.with_model().filter(role=Role.ACTIVE).first()
    if space and backlog(space).exists():
        with suppress(AppError):
            embedder = Embedder.of(space.model, space.dimensions)
            async_to_sync(embedder.embed)(["ready"], seconds=PROBE_SECONDS)
            with transaction.atomic():
                catch_up_soon()
