"""A process holds a run under a lease, which it renews until the run ends or is not wanted."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.db import models, transaction
from django.db.models.functions import Now

from agents.runs.models import UNFINISHED, Run, RunStatus
from agents.runs.store import INTERRUPTED, end_from_outside

LEASE = timedelta(seconds=30)
LEASE_END = Now() + LEASE  # by the database's clock, which every machine shares


def renew_leases(run_ids: Collection[UUID]) -> None:
    Run.objects.filter(id__in=run_ids, status=RunStatus.RUNNING).update(lease_expires_at=LEASE_END)


def no_longer_wanted(run_ids: Collection[UUID]) -> set[UUID]:
    """Those that someone has asked to cancel, or that have been ended or deleted elsewhere."""
    wanted = Run.objects.filter(id__in=run_ids, status=RunStatus.RUNNING, cancel_requested=False)
    return set(run_ids) - set(wanted.order_by().values_list("id", flat=True))


def interrupt_abandoned(runs: models.QuerySet[Run]) -> int:
    """Ends those whose process is gone, so that their conversations can go on."""
    abandoned = runs.filter(status=RunStatus.RUNNING, lease_expires_at__lt=Now())
    with transaction.atomic():
        claimed = list(abandoned.select_for_update(skip_locked=True, no_key=True))
        for run in claimed:
            end_from_outside(run, "interrupted", INTERRUPTED)
    return len(claimed)


def request_cancel(run_id: UUID) -> None:
    """Flags the root of a tree for its process to stop, or ends it if it has none."""
    with transaction.atomic():
        unfinished = Run.objects.filter(id=run_id, status__in=UNFINISHED)
        for run in unfinished.select_for_update(no_key=True):
            unfinished.update(cancel_requested=True)
            if run.status == RunStatus.WAITING or run.lease_expires_at is None:
                end_from_outside(run, "cancelled")
