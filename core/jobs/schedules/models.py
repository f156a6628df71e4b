from datetime import datetime
from typing import Self

import pgtrigger
from django.db import models
from django.db.models import OuterRef, Subquery
from django.db.models.functions import Now
from django.urls import reverse
from django.utils.timezone import now

from core.accounts.caller import Caller
from core.accounts.models import Owned, OwnedQuerySet, User, audited
from core.errors import Invalid
from core.fields import NAME_LENGTH, one_of, validate_name
from core.jobs.schedules.cron import Timetable
from core.jobs.schedules.subjects import SubjectKind, kind_named, subject_kinds

TIMES_SHOWN = 5


class ScheduleQuerySet(OwnedQuerySet["Schedule"]):
    def visible_to(self, caller: Caller) -> Self:
        return self.editable_by(caller)

    def with_standing(self) -> Self:
        """Adds `subject_name`, and the `last_status` of its firings."""
        names = [
            models.When(
                subject_kind=name,
                then=Subquery(
                    kind.model._base_manager.filter(pk=OuterRef("subject_id")).values("name")
                ),
            )
            for name, kind in subject_kinds().items()
        ]
        latest = Firing.objects.filter(schedule=OuterRef("id")).values("status")[:1]
        return self.select_related("owner", "organization").annotate(
            subject_name=models.Case(*names, default=None, output_field=models.TextField()),
            last_status=Subquery(latest),
        )

    def locked(self) -> Self:
        """Whatever fires, starts or changes a schedule takes this lock before any of a firing."""
        return self.select_for_update(no_key=True)


class Schedule(Owned):
    name = models.CharField(max_length=NAME_LENGTH, unique=True, validators=[validate_name])
    subject_kind = models.TextField()
    subject_id = models.BigIntegerField()
    input = models.JSONField(default=dict, db_default={}, blank=True)
    cron = models.TextField(help_text="Minute, hour, day of month, month and day of week.")
    timezone = models.TextField("time zone", default="UTC", db_default="UTC")
    enabled = models.BooleanField(default=True, db_default=True)
    # Empty while it is off, and from a change made with plain SQL until beat's next tick.
    next_at = models.DateTimeField(null=True, blank=True, editable=False)
    created_at = models.DateTimeField(default=now, db_default=Now())

    objects = ScheduleQuerySet.as_manager()

    subject_name: str | None
    last_status: str | None

    class Meta:
        ordering = ["name"]
        indexes = [
            models.Index(
                name="schedule_turns", fields=["next_at"], condition=models.Q(enabled=True)
            )
        ]
        triggers = [
            audited("schedule", ignored=["next_at"]),
            pgtrigger.Trigger(
                name="retime",
                when=pgtrigger.Before,
                operation=pgtrigger.Update,
                condition=pgtrigger.AnyChange("cron", "timezone", "enabled"),
                func="NEW.next_at := NULL; RETURN NEW;",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("admin:schedules_schedule_change", args=[self.id])

    @property
    def kind(self) -> SubjectKind:
        return kind_named(self.subject_kind)

    @property
    def timetable(self) -> Timetable:
        """Raises Invalid, if plain SQL has stored something that is none."""
        return Timetable.parse(self.cron, self.timezone)

    @property
    def reading(self) -> str:
        try:
            return self.timetable.reading
        except Invalid as error:
            return error.message

    @property
    def next_times(self) -> list[datetime]:
        """The first is in the past if it is overdue."""
        if not self.next_at:
            return []
        later = self.timetable.times_after(max(self.next_at, now()), TIMES_SHOWN - 1)
        return [self.next_at, *later]


class FiringStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"


GOING = [FiringStatus.QUEUED, FiringStatus.RUNNING]


class FiringQuerySet(models.QuerySet["Firing"]):
    def going(self) -> Self:
        return self.filter(status__in=GOING)


class Firing(models.Model):
    """One time that a schedule came due or was run by hand, and what came of it."""

    schedule = models.ForeignKey(Schedule, models.CASCADE, related_name="firings", db_index=False)
    due_at = models.DateTimeField(null=True, help_text="Empty if a person started it.")
    ran_as = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    status = models.TextField(choices=FiringStatus, default=FiringStatus.QUEUED)
    subject_kind = models.TextField()  # since the schedule may be given another subject
    work_id = models.TextField(blank=True)
    error = models.JSONField(null=True)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=now)
    finished_at = models.DateTimeField(null=True)

    objects = FiringQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        constraints = [
            one_of("status", FiringStatus),
            models.UniqueConstraint(fields=["schedule", "due_at"], name="one_firing_per_time"),
            models.UniqueConstraint(
                fields=["schedule"], condition=models.Q(status__in=GOING), name="one_firing_going"
            ),
        ]
        indexes = [models.Index(name="firing_history", fields=["schedule", "-id"])]

    def __str__(self) -> str:
        return f"{self.schedule}, firing {self.id}"

    @property
    def kind(self) -> SubjectKind:
        return kind_named(self.subject_kind)

    @property
    def work_page(self) -> str:
        return self.kind.page_of_work(self.work_id) if self.work_id else ""
