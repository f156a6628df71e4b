"""A conversation is what a person reads. A run's context and steps are what the model saw."""

import json
import uuid
from functools import cached_property
from pathlib import PurePath
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.utils import timezone
from pydantic import TypeAdapter

from agents.models import ActionKind, Agent
from agents.runs.steps import Context, Step
from core.accounts.caller import Caller
from core.fields import one_of
from knowledge.models import Chunk, Document, Status, Version, reach_of
from knowledge.models.document import MAX_SOURCE_LENGTH
from knowledge.reach import Reach
from knowledge.scopes import private_scope
from providers.calls import Usage
from providers.tools.models import Server

TITLE_LENGTH = 80
UNTITLED = "New conversation"
STEP_JSON: TypeAdapter[Step] = TypeAdapter(Step)
CONTEXT_JSON = TypeAdapter(Context)


class ConversationQuerySet(models.QuerySet["Conversation"]):
    def visible_to(self, caller: Caller) -> Self:
        return self.filter(owner_id=caller.user_id, is_unattended=False)


class Conversation(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False
    )
    agent = models.ForeignKey(
        Agent,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The last one to answer.",
    )
    title = models.CharField(max_length=TITLE_LENGTH)
    has_attachments = models.BooleanField(
        default=False, help_text="Or once had. Where it is false, a turn need not look for any."
    )
    is_unattended = models.BooleanField(
        default=False, help_text="A job began it. It is in no list, and is read through its runs."
    )
    document = models.ForeignKey(
        Document,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="It holds this one's text, so only readers of that folder see its runs.",
    )
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    objects = ConversationQuerySet.as_manager()

    class Meta:
        ordering = ["-updated_at"]
        indexes = [
            models.Index(
                fields=["owner", "is_unattended", "-updated_at"], name="conversations_by_owner"
            )
        ]

    def __str__(self) -> str:
        return self.title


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
        if caller.is_admin:
            return self
        edited = Agent.objects.editable_by(caller)
        runs = self.filter(models.Q(user_id=caller.user_id) | models.Q(agent__in=edited))
        closed = Reach(reach_of(caller).closed).as_filter("document__scope")
        return runs.exclude(conversation__in=Conversation.objects.filter(closed))


class Run(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="runs")
    parent = models.ForeignKey(
        "self", models.CASCADE, null=True, blank=True, related_name="children"
    )
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name="caller"
    )
    agent = models.ForeignKey(
        Agent, models.SET_NULL, null=True, related_name="runs", db_index=False
    )
    agent_name = models.TextField()
    revision = models.PositiveIntegerField()
    prompt_version = models.PositiveIntegerField()
    provider = models.TextField()
    model = models.TextField(help_text="The api_name that answered.")

    status = models.CharField(max_length=16, choices=RunStatus, default=RunStatus.RUNNING)
    text = models.TextField(blank=True)
    has_output = models.BooleanField(default=False, help_text="Its text is JSON, and valid.")
    error = models.JSONField(null=True, blank=True)
    notes = models.JSONField(default=list, blank=True)
    # Text, because jsonb would reorder the keys of a tool's schema.
    context_json = models.TextField()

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
        help_text="The process that runs it keeps moving this. Past it, that process is gone."
    )
    cancel_requested = models.BooleanField(default=False)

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
            models.Index(fields=["-started_at"], name="runs_by_time"),
            models.Index(fields=["agent", "-started_at"], name="runs_by_agent"),
            models.Index(
                fields=["id"], name="running_runs", condition=models.Q(status=RunStatus.RUNNING)
            ),
        ]

    def __str__(self) -> str:
        return f"{self.agent_name}@{self.revision}, run {str(self.id)[:8]}"

    @cached_property
    def context(self) -> Context:
        return CONTEXT_JSON.validate_json(self.context_json)

    @cached_property
    def steps(self) -> list[Step]:
        return [STEP_JSON.validate_python(row.data) for row in self.stored_steps.all()]

    @property
    def output(self) -> dict[str, Any] | None:
        """The answer of a run that succeeded under a contract, with its keys in their order."""
        return json.loads(self.text) if self.has_output else None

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


class ActionStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    INTERRUPTED = "interrupted"  # it may or may not have taken effect


class FiredAction(models.Model):
    """The chained action of one run."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="action")
    kind = models.CharField(max_length=16, choices=ActionKind)
    target = models.TextField(help_text="For a tool, `server.tool`.")
    server = models.ForeignKey(Server, models.SET_NULL, null=True, related_name="+")
    status = models.CharField(max_length=16, choices=ActionStatus, default=ActionStatus.QUEUED)
    result = models.TextField(blank=True)
    error = models.JSONField(null=True, blank=True)
    retries = models.PositiveIntegerField(default=0, help_text="By people.")
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [one_of("status", ActionStatus), one_of("kind", ActionKind)]

    def __str__(self) -> str:
        return f"{self.target} after {self.run}"

    @property
    def can_retry(self) -> bool:
        return self.status in (ActionStatus.FAILED, ActionStatus.INTERRUPTED)


class Citation(models.Model):
    """A chunk that a run's model was shown. It keeps the chunk for as long as the run is kept."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    chunk = models.ForeignKey(Chunk, models.PROTECT, related_name="citations")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "chunk"], name="one_citation_each")]

    def __str__(self) -> str:
        return f"{self.chunk} in {self.run}"


class Role(models.TextChoices):
    USER = "user"
    ASSISTANT = "assistant"


class Message(models.Model):
    conversation = models.ForeignKey(
        Conversation, models.CASCADE, related_name="messages", db_index=False
    )
    run = models.ForeignKey(
        Run,
        models.SET_NULL,
        null=True,
        related_name="messages",
        help_text="Empty for history that a client sent along.",
    )
    role = models.CharField(max_length=16, choices=Role)
    text = models.TextField(blank=True)
    replay = models.JSONField(
        null=True,
        blank=True,
        help_text="How later turns are shown this answer, where that is more than its text.",
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["conversation", "id"], name="messages_in_order")]

    def __str__(self) -> str:
        return f"{self.role}: {self.text[:TITLE_LENGTH]}"


class AttachmentQuerySet(models.QuerySet["Attachment"]):
    def visible_to(self, caller: Caller) -> Self:
        return self.filter(conversation__owner_id=caller.user_id)

    def with_status(self) -> Self:
        return self.select_related("document__newest").defer("image", "document__newest__text")


class Attachment(models.Model):
    """An image, which is kept here, or a file, which is a document in a scope of its own."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="attachments")
    message = models.ForeignKey(
        Message,
        models.SET_NULL,
        null=True,
        related_name="attachments",
        help_text="The one that it went with. Empty until the next is sent.",
    )
    name = models.CharField(max_length=MAX_SOURCE_LENGTH)
    size_bytes = models.PositiveBigIntegerField()
    document = models.OneToOneField(Document, models.PROTECT, null=True, related_name="+")
    image = models.BinaryField(default=b"")
    media_type = models.CharField(max_length=32, blank=True, help_text="Of the image.")
    created_at = models.DateTimeField(default=timezone.now)

    objects = AttachmentQuerySet.as_manager()

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.name

    @property
    def kind(self) -> str:
        return "file" if self.document_id else "image"

    @property
    def scope(self) -> str:
        return private_scope(self.id)

    @property
    def version(self) -> Version | None:
        return self.document.newest if self.document else None

    @property
    def status(self) -> str:
        return self.version.status if self.version else Status.READY

    @property
    def image_name(self) -> str:
        """With the suffix of the format that it is kept in."""
        return f"{PurePath(self.name).stem}.{self.media_type.removeprefix('image/')}"
