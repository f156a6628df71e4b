"""Beat's rounds: attempts that are overdue, orphaned, or have what they were waiting for."""

from contextlib import suppress

from django.db import transaction
from django.utils import timezone

from agents.workflows.engine.attempts import Held, Over, close
from agents.workflows.engine.queueing import wake
from agents.workflows.kinds import step_kinds
from agents.workflows.models.run import Attempt, Status
from core.errors import AppError

BATCH = 200


def time_out_overdue() -> None:
    """Also those whose worker hangs in a call that nothing can interrupt."""
    for attempt in Attempt.objects.under_way().filter(deadline__lte=timezone.now())[:BATCH]:
        with suppress(Over), transaction.atomic():
            if (held := Held(attempt)).is_overdue:
                held.time_out()


@transaction.atomic
def end_orphans() -> None:
    """Their runs went with a workflow or a person that was deleted."""
    orphans = Attempt.objects.under_way().filter(step_run=None)
    for attempt in orphans.select_for_update(no_key=True, skip_locked=True)[:BATCH]:
        close(attempt, Status.CANCELLED, AppError("Its run was deleted.", code="cancelled"))


def wake_ready() -> None:
    waiting = Attempt.objects.filter(status=Status.WAITING)
    for name in waiting.order_by().values_list("kind", flat=True).distinct():
        for attempt in step_kinds()[name].ready(waiting.filter(kind=name)):
            wake(attempt)
