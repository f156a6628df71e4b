"""A run of a workflow, its steps and their items, and each attempt at one."""

import json
import uuid
from dataclasses import asdict, replace
from decimal import Decimal
from typing import Any, Self

from django.conf import settings
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Count, Exists, OuterRef, Q, Sum
from django.utils import timezone

from agents.workflows.models.workflow import Workflow, WorkflowVersion
from core.accounts.caller import Caller
from core.artifacts import store
from core.artifacts.models import Artifact
from core.fields import one_of
from providers.calls import Usage

USAGE_FIELDS = tuple(Usage.__dataclass_fields__)


class Status(models.TextChoices):
    """Only a step can be pending or skipped."""

    PENDING = "pending"
    RUNNING = "running"
    WAITING = "waiting"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"


UNDER_WAY = [Status.RUNNING, Status.WAITING]
UNFINISHED = [Status.PENDING, *UNDER_WAY]


class HasResult(models.Model):
    # Text, because jsonb would reorder its keys.
    result_json = models.TextField(default="null")
    artifact = models.ForeignKey(
        Artifact, models.PROTECT, null=True, related_name="+", help_text="Holds a large result."
    )
    error = models.JSONField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def inline_result(self) -> Any:
        """None if it is an artifact."""
        return json.loads(self.result_json)

    @property
    def result(self) -> Any:
        return json.loads(store.read(self.artifact)) if self.artifact else self.inline_result


class WorkflowRunQuerySet(models.QuerySet["WorkflowRun"]):
    def visible_to(self, caller: Caller) -> Self:
        if caller.is_admin:
            return self
        edited = Workflow.objects.editable_by(caller)
        return self.filter(Q(user_id=caller.user_id) | Q(workflow__in=edited, is_private=False))


class WorkflowRun(HasResult):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="runs", db_index=False)
    version = models.ForeignKey(WorkflowVersion, models.CASCADE, related_name="runs")
    parent = models.ForeignKey(
        "Attempt", models.SET_NULL, null=True, related_name="children", help_text="Began it."
    )
    depth = models.PositiveSmallIntegerField(default=0, help_text="How many runs are above it.")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name="acts as"
    )
    token_id = models.BigIntegerField(null=True, help_text="Of the token that asked, if one did.")
    started_by = models.TextField(help_text="Such as `console`, `api` or `schedule nightly`.")
    idempotency_key = models.TextField(blank=True)
    input_json = models.TextField()
    is_private = models.BooleanField(
        default=False, help_text="It reached what an editor may not, so editors cannot read it."
    )
    status = models.TextField(choices=Status, default=Status.RUNNING)
    started_at = models.DateTimeField(default=timezone.now)

    objects = WorkflowRunQuerySet.as_manager()

    class Meta:
        ordering = ["-started_at"]
        constraints = [
            one_of("status", Status),
            models.UniqueConstraint(
                name="one_workflow_run_per_key",
                fields=["workflow", "user", "idempotency_key"],
                condition=~Q(idempotency_key=""),
            ),
        ]
        indexes = [
            models.Index(fields=["-started_at"], name="workflow_runs_by_time"),
            models.Index(fields=["workflow", "-started_at"], name="workflow_runs_by_workflow"),
        ]

    def __str__(self) -> str:
        return f"{self.workflow.name}, run {str(self.id)[:8]}"

    @property
    def input(self) -> Any:
        return json.loads(self.input_json)

    @property
    def steps(self) -> models.QuerySet["StepRun"]:
        """In the document's order, without the items of fan-outs."""
        return self.step_runs.filter(index=None).order_by("id")

    @property
    def usage(self) -> Usage:
        return Attempt.objects.filter(run_id=self.id).usage()

    @property
    def can_cancel(self) -> bool:
        return self.status in UNDER_WAY

    @property
    def can_retry(self) -> bool:
        return self.status in (Status.FAILED, Status.CANCELLED)


class StepRun(HasResult):
    """A step of a run or, with an `index`, one item of a step that fans out."""

    run = models.ForeignKey(WorkflowRun, models.CASCADE, related_name="step_runs", db_index=False)
    name = models.TextField(help_text="The step's id in the document.")
    index = models.PositiveIntegerField(null=True)
    item_json = models.TextField(default="null")
    input = models.JSONField(null=True, help_text="What it was given, cut if that is long.")
    status = models.TextField(choices=Status, default=Status.PENDING)
    skipped_because = models.TextField(blank=True, help_text="`condition` or `failure`.")
    attempts = models.PositiveIntegerField(default=0)
    retries_used = models.PositiveIntegerField(default=0, help_text="Since a person's last retry.")
    item_count = models.PositiveIntegerField(null=True, help_text="Empty unless it has fanned out.")
    items_succeeded = models.PositiveIntegerField(default=0)
    items_failed = models.PositiveIntegerField(default=0)
    started_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            one_of("status", Status),
            models.UniqueConstraint(
                name="one_row_per_step_or_item",
                fields=["run", "name", "index"],
                nulls_distinct=False,
            ),
        ]
        # So that the end of one item reads none of the others.
        indexes = [
            models.Index(name="steps_of_a_run", fields=["run"], condition=Q(index=None)),
            models.Index(
                name="pending_items",
                fields=["run", "name", "index"],
                condition=Q(status=Status.PENDING),
            ),
            models.Index(name="running_steps", fields=["run"], condition=Q(status=Status.RUNNING)),
        ]

    def __str__(self) -> str:
        return self.name if self.index is None else f"{self.name}[{self.index}]"

    @property
    def item(self) -> Any:
        return json.loads(self.item_json)

    @property
    def items(self) -> models.QuerySet["StepRun"]:
        same_step = StepRun.objects.filter(run_id=self.run_id, name=self.name)
        return same_step.exclude(index=None).order_by("index")


class AttemptQuerySet(models.QuerySet["Attempt"]):
    def visible_to(self, caller: Caller) -> Self:
        if caller.is_admin:
            return self
        edited = Workflow.objects.editable_by(caller)
        is_private = Exists(WorkflowRun.objects.filter(id=OuterRef("run_id"), is_private=True))
        return self.filter(Q(user_id=caller.user_id) | Q(~is_private, workflow__in=edited))

    def under_way(self) -> Self:
        return self.filter(status__in=UNDER_WAY)

    def usage(self) -> Usage:
        return _usage_of(self.aggregate(**_TOTALS))

    def usage_by_step(self) -> dict[str, Usage]:
        return self.usage_by("step")

    def usage_by(self, column: str) -> dict[Any, Usage]:
        totals = self.order_by().values(column).annotate(**_TOTALS)
        return {total[column]: _usage_of(total) for total in totals}


_TOTALS: dict[str, Any] = {
    **{f"total_{name}": Sum(name, default=0) for name in USAGE_FIELDS},
    "unpriced": Count("id", filter=Q(cost_usd=None)),
}


def _usage_of(totals: Any) -> Usage:
    usage = Usage(**{name: totals[f"total_{name}"] for name in USAGE_FIELDS})
    return replace(usage, cost_usd=None) if totals["unpriced"] else usage


class Attempt(models.Model):
    """It outlives its run, its workflow and its agent run, as the record of what was spent."""

    step_run = models.ForeignKey(StepRun, models.SET_NULL, null=True, related_name="attempt_rows")
    run_id = models.UUIDField(db_index=True)
    workflow = models.ForeignKey(Workflow, models.SET_NULL, null=True, related_name="+")
    workflow_name = models.TextField()
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    step = models.TextField()
    index = models.PositiveIntegerField(null=True)
    kind = models.TextField()
    number = models.PositiveIntegerField()

    status = models.TextField(choices=Status, default=Status.RUNNING)
    error = models.JSONField(null=True)
    is_sending = models.BooleanField(default=False, help_text="An outside effect may have begun.")
    started = models.JSONField(
        default=dict, help_text="What it began, such as `agent_run`, `approval` or `workflow_run`."
    )

    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cache_read_tokens = models.PositiveBigIntegerField(default=0)
    cache_write_tokens = models.PositiveBigIntegerField(default=0)
    reasoning_tokens = models.PositiveBigIntegerField(default=0)
    cost_usd = models.DecimalField(
        "cost", max_digits=22, decimal_places=12, null=True, default=Decimal(0)
    )

    started_at = models.DateTimeField(default=timezone.now)
    deadline = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    objects = AttemptQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [
            one_of("status", Status),
            models.UniqueConstraint(name="one_attempt_per_number", fields=["step_run", "number"]),
        ]
        indexes = [
            GinIndex(name="attempts_by_started", fields=["started"], opclasses=["jsonb_path_ops"]),
            models.Index(
                name="attempts_under_way", fields=["kind"], condition=Q(status__in=UNDER_WAY)
            ),
        ]

    def __str__(self) -> str:
        return f"attempt {self.number} at {self.step}"

    @property
    def usage(self) -> Usage:
        return Usage(**{name: getattr(self, name) for name in USAGE_FIELDS})

    def record_usage(self, usage: Usage) -> None:
        """Its total so far. What was spent stays spent, so this works after its end too."""
        Attempt.objects.filter(id=self.id).update(**asdict(usage))
