"""The journal. A job is its row: a message to a worker only says that the row is worth a look."""

from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Case, Q, When
from django.db.models.functions import Now

from core.accounts.caller import Caller
from core.fields import one_of
from core.jobs.kinds import conditions_for


class JobStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = [JobStatus.QUEUED, JobStatus.RUNNING]
RETRYABLE = [JobStatus.FAILED, JobStatus.CANCELLED]


class JobQuerySet(models.QuerySet["Job"]):
    def visible_to(self, caller: Caller) -> Self:
        if caller.is_admin:
            return self
        # A CASE, so that a condition never meets the arguments of another kind.
        cases = [When(kind=kind, then=shown) for kind, shown in conditions_for(caller).items()]
        is_shown = Case(*cases, default=True, output_field=models.BooleanField())
        return self.filter(is_shown, owner_id=caller.user_id)

    def unfinished(self) -> Self:
        return self.filter(status__in=UNFINISHED)

    def due(self) -> Self:
        """Those that wait only for a worker, in the order of their turns."""
        waiting = self.filter(status=JobStatus.QUEUED, not_before__lte=Now())
        return waiting.order_by("not_before", "id")

    def abandoned(self) -> Self:
        return self.filter(status=JobStatus.RUNNING, lease_until__lt=Now())

    def leased_as(self, job: "Job") -> Self:
        """The job's row, for as long as the attempt that read `job` holds it."""
        return self.filter(id=job.id, status=JobStatus.RUNNING, lease=job.lease)


class Job(models.Model):
    kind = models.TextField()
    queue = models.TextField()
    subject = models.TextField(blank=True)
    key = models.TextField(blank=True)
    arguments = models.JSONField(default=dict)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    token_id = models.BigIntegerField(null=True, help_text="Of the token that asked, if one did.")

    status = models.TextField(choices=JobStatus, default=JobStatus.QUEUED)
    not_before = models.DateTimeField(db_default=Now())
    attempts = models.PositiveIntegerField(default=0)
    max_attempts = models.PositiveIntegerField()
    # New for each attempt. `attempts` cannot serve, because a retry counts from zero again.
    lease = models.UUIDField(null=True)
    lease_until = models.DateTimeField(null=True)
    # Set when its key is enqueued while it runs: this attempt may have read too early.
    repeat_at = models.DateTimeField(null=True)

    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0, help_text="0 while it is not known.")
    message = models.TextField(blank=True)
    error = models.JSONField(null=True)

    created_at = models.DateTimeField(db_default=Now())
    started_at = models.DateTimeField(null=True, help_text="Of the latest attempt.")
    finished_at = models.DateTimeField(null=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        constraints = [
            one_of("status", JobStatus),
            models.UniqueConstraint(
                name="job_one_unfinished_per_key",
                fields=["kind", "key"],
                condition=Q(status__in=UNFINISHED) & ~Q(key=""),
            ),
            models.CheckConstraint(
                name="job_runs_under_a_lease",
                condition=~Q(status=JobStatus.RUNNING)
                | Q(lease__isnull=False, lease_until__isnull=False),
            ),
        ]
        indexes = [
            models.Index(
                name="job_turns",
                fields=["queue", "not_before", "id"],
                condition=Q(status=JobStatus.QUEUED),
            ),
            models.Index(name="job_by_status", fields=["status", "finished_at"]),
        ]

    def __str__(self) -> str:
        return self.subject or self.kind

    @property
    def can_cancel(self) -> bool:
        return self.status in UNFINISHED

    @property
    def can_retry(self) -> bool:
        return self.status in RETRYABLE
