"""Saving, deleting and running a schedule."""

import json
from typing import Any

from django.db import transaction
from django.utils import timezone

from core.accounts.caller import Caller
from core.accounts.hooks import on_deactivation
from core.accounts.models import User
from core.errors import Conflict, Invalid, NotFound
from core.jobs.schedules import telling
from core.jobs.schedules.firing import follow, start
from core.jobs.schedules.models import Firing, FiringStatus, Schedule
from core.jobs.schedules.subjects import subject_kinds
from core.writes import configuring, save_valid

MAX_INPUT_CHARS = 100_000

_WORK = ("subject_kind", "subject_id", "input", "cron", "timezone")


def save_schedule(caller: Caller, schedule: Schedule) -> None:
    """An author who changes what it runs or when, or switches it on, becomes its owner."""
    with configuring(caller):
        schedule.require_editor(caller)
        schedule.settle_ownership(caller)
        stored = Schedule.objects.locked().filter(pk=schedule.pk).first()
        timetable = schedule.timetable
        schedule.cron, schedule.timezone = timetable.cron, timetable.timezone
        schedule.input = {} if schedule.input in (None, "") else schedule.input
        has_new_work = not stored or _work_of(stored) != _work_of(schedule)
        is_switched_on = stored and schedule.enabled and not stored.enabled
        if stored and (has_new_work or is_switched_on):
            _take_over(caller, schedule, stored)
        if has_new_work or is_switched_on or (stored and stored.owner_id != schedule.owner_id):
            _check_work(schedule)
        # Beat's, whatever this copy says. A trigger empties it if the timing has changed.
        schedule.next_at = stored.next_at if stored else None
        save_valid(schedule)
        untimed = Schedule.objects.filter(id=schedule.id, enabled=True, next_at=None)
        untimed.update(next_at=timetable.times_after(timezone.now(), 1)[0])


def delete_schedule(caller: Caller, schedule: Schedule) -> None:
    """Work that it has started goes on."""
    with configuring(caller):
        _locked_for(caller, schedule).delete()


@transaction.atomic
def run_now(caller: Caller, schedule: Schedule) -> Firing:
    """As the caller, whoever owns it, and even if it is off. Its next time stays as it is."""
    schedule = _locked_for(caller, schedule)
    for running in schedule.firings.filter(status=FiringStatus.RUNNING):
        follow(running)
    if schedule.firings.going().exists():
        raise Conflict(
            f"A run of {schedule} is still going. Wait for it to end.", code="schedule_busy"
        )
    firing = Firing(schedule=schedule, ran_as_id=caller.user_id)
    start(firing, caller)
    return firing


@on_deactivation
def _switch_off_schedules(person: User) -> None:
    for schedule in Schedule.objects.locked().filter(owner=person, enabled=True).order_by("id"):
        Schedule.objects.filter(id=schedule.id).update(enabled=False)
        telling.tell_of_leaving(schedule, timezone.now().isoformat())


def _locked_for(caller: Caller, schedule: Schedule) -> Schedule:
    if stored := Schedule.objects.visible_to(caller).locked().filter(id=schedule.id).first():
        return stored
    raise NotFound(f"There is no schedule “{schedule}”.")


def _work_of(schedule: Schedule) -> list[Any]:
    return [getattr(schedule, name) for name in _WORK]


def _take_over(caller: Caller, schedule: Schedule, stored: Schedule) -> None:
    """An admin may choose any owner, so has no rights to borrow."""
    if not caller.is_admin and stored.owner_id != caller.user_id:
        schedule.owner_id = caller.user_id
        telling.tell_of_takeover(stored, caller, timezone.now().isoformat())


def _check_work(schedule: Schedule) -> None:
    if not schedule.subject_kind:
        raise Invalid(f"Say what to run, with the key {' or '.join(subject_kinds())}.")
    owner, kind = schedule.owner, schedule.kind
    if not (owner.is_active and owner.is_staff):
        raise Invalid(f"It would run as {owner}, who is not an active author.", field="owner")
    if not kind.subjects_for(owner.caller).filter(pk=schedule.subject_id).exists():
        raise Invalid(
            f"It would run as {owner}, who may not run this. Share it with them first.",
            field=kind.name,
        )
    if len(json.dumps(schedule.input, ensure_ascii=False)) > MAX_INPUT_CHARS:
        raise Invalid(f"Use at most {MAX_INPUT_CHARS:,} characters.", field="input")
    kind.check_input(schedule.input)
