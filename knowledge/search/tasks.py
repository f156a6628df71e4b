from contextlib import suppress

from celery import shared_task
from django.db import transaction
from django.db.models import QuerySet

from core.errors import AppError
from core.indexed import among
from core.jobs.models import Job, JobStatus
from knowledge.models import Chunk
from knowledge.search.embedder import Embedder
from knowledge.search.embedding import warned_versions
from knowledge.search.jobs import catch_up, catch_up_soon
from knowledge.search.models import Role, Space
from knowledge.search.paying import by_payer
from knowledge.search.spaces import backlog, drop_unused_indexes
from providers.accounting import Unaffordable


@shared_task
def tend_index() -> None:
    """Starts catching up once the model answers again, however long it was away."""
    drop_unused_indexes()
    space = Space.objects.with_model().filter(role=Role.ACTIVE).first()
    in_hand = Job.objects.unfinished().filter(kind=catch_up.name, error__isnull=True)
    if not space or in_hand.exists():
        return
    if waiting := next(by_payer(_left_behind(space)), None):
        budget, _ = waiting
        with suppress(AppError):
            with suppress(Unaffordable):  # others may be waiting too
                Embedder.of(space.model, space.dimensions).probe(budget)
            with transaction.atomic():
                catch_up_soon()


def _left_behind(space: Space) -> QuerySet[Chunk]:
    """Reading every chunk takes seconds for each million, so that is kept for after a failure."""
    latest = Job.objects.filter(kind=catch_up.name).values_list("status", flat=True).first()
    if latest in (None, JobStatus.SUCCEEDED):
        return backlog(space).filter(among("version_id", warned_versions()))
    return backlog(space)
