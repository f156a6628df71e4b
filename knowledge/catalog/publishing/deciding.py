"""What only a person does: approve, deny and unpublish. None of these is an operation."""

from django.utils import timezone

from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.errors import Conflict, Forbidden, NotFound
from core.notices.sending import retire_notice
from core.writes import configuring
from knowledge.catalog.access import scope_for
from knowledge.catalog.derived.policy import entitlement, is_hidden
from knowledge.catalog.models import DerivedDataset, Publication, PublicationStatus
from knowledge.catalog.models.publication import PublicationQuerySet

MAX_PUBLISHED = 50


def namesakes(dataset: DerivedDataset, team: Organization) -> PublicationQuerySet:
    return Publication.objects.filter(
        team=team, dataset__source_id=dataset.source_id, dataset__name=dataset.name
    )


def approve(caller: Caller, publication: Publication) -> Publication:
    """It takes the place of an earlier one of the same dataset."""
    with configuring(caller):
        row = _now(caller, publication, PublicationStatus.PENDING)
        dataset, team = row.dataset, row.team
        if dataset.owner_id != caller.user_id:
            raise Forbidden(f"Only {dataset.owner} may approve this.")
        if not Organization.objects.visible_to(caller).filter(pk=team.pk).exists():
            raise Forbidden(f"You are no longer in {team}.")
        if not entitlement(scope := scope_for(caller, dataset.source), dataset).is_whole:
            message = "You no longer see all that would be shared. Materialize it again."
            raise Conflict(message, code="scope_changed")
        earlier = namesakes(dataset, team).filter(status=PublicationStatus.PUBLISHED)
        others = earlier.exclude(dataset__owner_id=caller.user_id).with_datasets()
        if not all(is_hidden(scope, other.dataset) for other in others):
            message = f"Someone else has published a {dataset.name} to {team}. Use another name."
            raise Conflict(message, code="name_taken")
        own = earlier.filter(dataset__owner_id=caller.user_id)
        own.update(status=PublicationStatus.REPLACED, decided_at=timezone.now())
        published = Publication.objects.filter(team=team, status=PublicationStatus.PUBLISHED)
        if published.count() >= MAX_PUBLISHED:
            message = f"A dashboard holds {MAX_PUBLISHED} datasets. Unpublish one first."
            raise Conflict(message, code="dashboard_full")
        return settle(row, PublicationStatus.PUBLISHED)


def deny(caller: Caller, publication: Publication) -> Publication:
    with configuring(caller):
        row = _now(caller, publication, PublicationStatus.PENDING)
        return settle(row, PublicationStatus.DENIED)


def unpublish(caller: Caller, publication: Publication) -> Publication:
    with configuring(caller):
        row = _now(caller, publication, PublicationStatus.PUBLISHED)
        return settle(row, PublicationStatus.UNPUBLISHED)


def _now(caller: Caller, publication: Publication, expected: PublicationStatus) -> Publication:
    visible = Publication.objects.visible_to(caller).with_datasets()
    if not (row := visible.filter(pk=publication.pk).first()):
        raise NotFound("There is no such publication.")
    if row.status != expected:
        raise Conflict(f"It is {row.status}, not {expected}.", code=f"not_{expected}")
    return row


def settle(row: Publication, status: PublicationStatus) -> Publication:
    row.status, row.decided_at = status, timezone.now()
    row.save(update_fields=["status", "decided_at"])
    retire_notice(row.dataset.owner_id, row.notice_key)
    return row
