"""Beat's part. Any number of beats may tick at once: each schedule is claimed under its lock."""

import logging
from datetime import datetime

from django.db import transaction
from django.db.models import Q

from core.errors import Invalid
from core.jobs import enqueue
from core.jobs.schedules.firing import follow, skip, stop
from core.jobs.schedules.jobs import fire_schedule
from core.jobs.schedules.models import Firing, FiringStatus, Schedule

logger = logging.getLogger(__name__)


def tick(now: datetime) -> None:
    due = Schedule.objects.filter(Q(next_at__lte=now) | Q(next_at=None), enabled=True)
    busy = Firing.objects.filter(status=FiringStatus.RUNNING)
    ids = {*due.values_list("id", flat=True), *busy.values_list("schedule_id", flat=True)}
    free = Schedule.objects.select_for_update(no_key=True, skip_locked=True)
    for schedule_id in sorted(ids):
        try:
            with transaction.atomic():
                if schedule := free.filter(id=schedule_id).first():
                    _tend(schedule, now)
        except Exception:  # one schedule's trouble must not hold up the others
            logger.exception("Schedule %s was not tended", schedule_id)


def _tend(schedule: Schedule, now: datetime) -> None:
    for running in schedule.firings.filter(status=FiringStatus.RUNNING):
        follow(running)
    due_at = schedule.next_at
    if not schedule.enabled or (due_at and due_at > now):
        return
    firing = Firing(schedule=schedule, subject_kind=schedule.subject_kind, due_at=due_at)
    try:
        timetable = schedule.timetable
    except Invalid as error:
        stop(firing, error)
        return
    (next_at,) = timetable.times_after(now, 1)
    Schedule.objects.filter(id=schedule.id).update(next_at=next_at)
    if not due_at or schedule.firings.filter(due_at=due_at).exists():  # a clock may be set back
        return
    if schedule.firings.going().exists():
        skip(firing)
        return
    if timetable.times_after(due_at, 1) != [next_at]:
        firing.note = "It ran once, late, for all the times that were missed."
    firing.save()
    enqueue(fire_schedule, schedule.owner.caller, subject=schedule.name, firing_id=firing.id)
