"""The life of a firing: how it starts its work, and each way that it ends."""

from django.db import transaction
from django.utils import timezone

from core.accounts.caller import Caller
from core.errors import AppError, Forbidden
from core.jobs.schedules import telling
from core.jobs.schedules.models import Firing, FiringStatus, Schedule
from core.text import storable_json


def locked_firing(firing_id: int, status: FiringStatus) -> Firing | None:
    """With its schedule as that is now, unless it has left this status."""
    if schedule := Schedule.objects.locked().filter(firings=firing_id).first():
        return schedule.firings.filter(id=firing_id, status=status).first()
    return None


def start(firing: Firing, caller: Caller) -> None:
    schedule, kind = firing.schedule, firing.schedule.kind
    if not (subject := kind.subjects_for(caller).filter(pk=schedule.subject_id).first()):
        raise Forbidden(f"{caller.username} may not run its {kind.name}, or that is gone.")
    with transaction.atomic():
        firing.work_id = kind.start(caller, subject, schedule)
    firing.status, firing.subject_kind = FiringStatus.RUNNING, kind.name
    firing.save()


def start_as_owner(firing: Firing) -> None:
    """The owner and the work are read together, so nobody's change runs as somebody else."""
    owner = firing.ran_as = firing.schedule.owner
    if not firing.schedule.enabled:
        fail(firing, AppError("The schedule was switched off first.", code="cancelled"))
    elif not (owner.is_active and owner.is_staff):
        said = f"It runs as {owner}, who is no longer an active author. Give it another owner."
        stop(firing, Forbidden(said, code="owner_gone"))
    else:
        try:
            start(firing, owner.caller)
        except AppError as error:
            fail(firing, error)


def follow(firing: Firing) -> None:
    """Ends a running firing, if its work has ended."""
    try:
        if firing.kind.has_succeeded(firing.work_id):
            _end(firing, FiringStatus.SUCCEEDED)
            firing.kind.after_success(firing)
    except AppError as error:
        fail(firing, error)


def fail(firing: Firing, error: AppError) -> None:
    if error.code == "cancelled":
        _end(firing, FiringStatus.CANCELLED, error)
    else:
        _end(firing, FiringStatus.FAILED, error)
        telling.tell_of_failure(firing, error)


def stop(firing: Firing, error: AppError) -> None:
    """Fails it and switches its schedule off, for a fault that would recur until it is edited."""
    _end(firing, FiringStatus.FAILED, error)
    Schedule.objects.filter(id=firing.schedule_id).update(enabled=False)
    telling.tell_of_stop(firing, error)


def skip(firing: Firing) -> None:
    firing.note = "The run before it was still going."
    _end(firing, FiringStatus.SKIPPED)
    telling.tell_of_overlap(firing)


def _end(firing: Firing, status: FiringStatus, error: AppError | None = None) -> None:
    firing.status, firing.finished_at = status, timezone.now()
    firing.error = error and storable_json({"code": error.code, "message": error.message})
    firing.save()
