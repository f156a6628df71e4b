import json
import uuid
from functools import cached_property
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.utils import timezone
from pydantic import TypeAdapter

from agents.models import Agent
from agents.runs.models.conversation import Conversation, within_token_of
from agents.runs.steps import Context, Step
from core.accounts.caller import Caller
from core.errors import Conflict
from core.fields import one_of
from core.indexed import among
from core.tracing.spans import Place
from knowledge.models import Chunk, Document, reach_of
from knowledge.reach import Reach
from providers.calls import Usage
from providers.tools.tool import Mode

STEP_JSON: TypeAdapter[Step] = TypeAdapter(Step)
CONTEXT_JSON = TypeAdapter(Context)


class RunStatus(models.TextChoices):
    RUNNING = "running"
    WAITING = "waiting"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"


UNFINISHED = [RunStatus.RUNNING, RunStatus.WAITING]


class RunQuerySet(models.QuerySet["Run"]):
    def visible_to(self, caller: Caller) -> Self:
        runs = self.not_withheld_from(caller)
        if caller.is_admin:
            return runs
        edited = Agent.objects.editable_by(caller)
        return runs.filter(models.Q(user_id=caller.user_id) | among("agent_id", edited))

    def not_withheld_from(self, caller: Caller) -> Self:
        """By the limits of their token, or by a closed folder. It grants nothing by itself."""
        runs = self.filter(within_token_of(caller, "conversation_id"))
        if caller.is_admin:
            return runs
        closed = Reach(reach_of(caller).closed).as_filter("document__scope")
        withheld = Conversation.objects.filter(closed, document__isnull=False)
        return runs.exclude(conversation__in=withheld)

    def live(self) -> Self:
        """Without those of evals, judges and replays."""
        return self.filter(mode=Mode.LIVE)

    def citing(self, document: Document, version: int | None = None) -> Self:
        citations = Citation.objects.filter(chunk__version__document=document)
        if version is not None:
            citations = citations.filter(chunk__version__number=version)
        return self.filter(id__in=citations.values("run_id"))


class Run(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="runs")
    parent = models.ForeignKey(
        "self", models.CASCADE, null=True, blank=True, related_name="children", db_index=False
    )
    parent_step = models.PositiveIntegerField(
        null=True, blank=True, help_text="The parent's call that began it."
    )
    root = models.ForeignKey(
        "self",
        models.CASCADE,
        null=True,
        blank=True,
        related_name="descendants",
        db_index=False,
        help_text="The top of its tree. Empty for the top itself.",
    )
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.CASCADE,
        related_name="+",
        verbose_name="caller",
        db_index=False,
    )
    agent = models.ForeignKey(
        Agent, models.SET_NULL, null=True, related_name="runs", db_index=False
    )
    agent_name = models.TextField()
    revision = models.PositiveIntegerField()
    prompt_version = models.PositiveIntegerField()
    provider = models.TextField()
    model = models.TextField(help_text="The api_name that answered.")
    mode = models.TextField(
        choices=[(mode.value, mode.value) for mode in Mode],
        default=Mode.LIVE.value,
        db_default=Mode.LIVE.value,
        help_text="`live` is a real run. A judge's is `eval`.",
    )

    status = models.CharField(max_length=16, choices=RunStatus, default=RunStatus.RUNNING)
    text = models.TextField(blank=True)
    has_output = models.BooleanField(default=False, help_text="Its text is JSON, and valid.")
    error = models.JSONField(null=True, blank=True)
    notes = models.JSONField(default=list, blank=True)
    # Text, because jsonb would reorder the keys of a tool's schema.
    context_json = models.TextField()
    has_context = models.BooleanField(
        default=True, db_default=True, help_text="False once its retention period is over."
    )

    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cache_read_tokens = models.PositiveBigIntegerField(default=0)
    cache_write_tokens = models.PositiveBigIntegerField(default=0)
    reasoning_tokens = models.PositiveBigIntegerField(default=0)
    cost_usd = models.DecimalField(
        "cost", max_digits=22, decimal_places=12, null=True, help_text="Empty if it is unknown."
    )

    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)
    lease_expires_at = models.DateTimeField(
        null=True,
        help_text="The process that runs it keeps moving this. Past it, that process is gone."
        " Empty while a job has yet to pick it up, and for a child, which lives by its root's.",
    )
    cancel_requested = models.BooleanField(default=False)
    leg = models.PositiveIntegerField(default=0, help_text="How often it went on after waiting.")
    checkpoint = models.JSONField(
        null=True, blank=True, help_text="What it needs to go on, besides its context and steps."
    )
    trace_id = models.TextField(
        blank=True, default="", db_default="", help_text="Empty if it was not traced."
    )
    parent_span_id = models.TextField(blank=True, default="", db_default="")

    objects = RunQuerySet.as_manager()

    class Meta:
        ordering = ["-started_at"]
        constraints = [
            one_of("status", RunStatus),
            models.UniqueConstraint(
                name="one_turn_at_a_time",
                fields=["conversation"],
                condition=models.Q(status__in=UNFINISHED, parent=None),
            ),
        ]
        indexes = [
            # With what the lists filter by, so that a rare value is sought in the index alone.
            models.Index(
                fields=["-started_at", "status", "mode", "provider", "model"], name="runs_by_time"
            ),
            models.Index(fields=["user", "-started_at"], include=["agent"], name="runs_by_caller"),
            models.Index(fields=["agent", "-started_at"], name="runs_by_agent"),
            models.Index(fields=["model", "-started_at"], name="runs_by_model"),
            models.Index(
                fields=["mode", "-started_at"],
                name="trial_runs",
                condition=~models.Q(mode=Mode.LIVE.value),
            ),
            models.Index(fields=["parent"], name="child_runs", condition=~models.Q(parent=None)),
            models.Index(fields=["root"], name="runs_below_a_root", condition=~models.Q(root=None)),
            models.Index(
                fields=["id"], name="running_runs", condition=models.Q(status=RunStatus.RUNNING)
            ),
        ]

    def __str__(self) -> str:
        return f"{self.agent_name}@{self.revision}, run {str(self.id)[:8]}"

    @cached_property
    def context(self) -> Context:
        return CONTEXT_JSON.validate_json(self.context_json)

    def require_context(self) -> None:
        if not self.has_context:
            message = "This run's context was deleted after its retention period."
            raise Conflict(message, code="context_deleted")

    @cached_property
    def steps(self) -> list[Step]:
        return [STEP_JSON.validate_python(row.data) for row in self.stored_steps.all()]

    @property
    def output(self) -> dict[str, Any] | None:
        """The answer of a run that succeeded under a contract, with its keys in their order."""
        return json.loads(self.text) if self.has_output else None

    @property
    def place(self) -> Place | None:
        return Place(self.trace_id, self.parent_span_id) if self.trace_id else None

    @property
    def usage(self) -> Usage:
        return Usage(**{name: getattr(self, name) for name in Usage.__dataclass_fields__})


class StoredStep(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="stored_steps", db_index=False)
    number = models.PositiveIntegerField()
    data = models.JSONField()

    class Meta:
        db_table = "runs_step"
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["run", "number"], name="one_step_per_number")
        ]

    def __str__(self) -> str:
        return f"step {self.number}"


class Citation(models.Model):
    """A chunk that a run's model was shown. It keeps the chunk for as long as the run is kept."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    chunk = models.ForeignKey(Chunk, models.PROTECT, related_name="citations", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "chunk"], name="one_citation_each")]
        indexes = [models.Index(fields=["chunk", "run"], name="citations_by_chunk")]

    def __str__(self) -> str:
        return f"{self.chunk} in {self.run}"
