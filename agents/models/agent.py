import json
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Self

import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from agents.models.prompt import Prompt
from agents.models.remembering import Remembering
from agents.models.served import served
from agents.models.sharing import Shared, SharedQuerySet
from agents.spec import ContextPolicy, Limits, Retrieval
from core.accounts.caller import Caller
from core.accounts.hooks import named_by_tokens
from core.accounts.models import audited
from core.accounts.models.audit import ACTOR, REASON
from core.fields import NAME_LENGTH, IsJsonObject, one_of, validate_name
from core.jobs.schedules.subjects import forget_schedules
from knowledge.scopes import MAX_SCOPE_LENGTH
from providers.models import ModelConfig
from providers.tools.models import Server

SHOWN_KEYS = ("summary", "audience", "category", "tags", "output_schema")


class Audience(models.TextChoices):
    USER = "user", "People: shown in pickers"
    SYSTEM = "system", "Programs: kept out of pickers"


class RetrievalMode(models.TextChoices):
    AUTO = "auto", "Search before each answer"
    TOOL = "tool", "Let the model search"
    BOTH = "both", "Both"
    OFF = "off", "Off"


class Category(models.TextChoices):
    ASSISTANT = "assistant"
    TOOL_USER = "tool_user", "Tool user"
    ROUTER = "router"
    CLASSIFIER = "classifier"
    EXTRACTOR = "extractor"
    SUMMARIZER = "summarizer"
    JUDGE = "judge"


class ActionKind(models.TextChoices):
    TOOL = "tool", "A tool"
    HANDLER = "handler", "A Python handler"
    PG_FUNCTION = "pg_function", "A PostgreSQL function"
    WORKFLOW = "workflow", "A workflow"


class AgentQuerySet(SharedQuerySet["Agent"]):
    def visible_to(self, caller: Caller) -> Self:
        """An archived agent is gone for all but its editors."""
        if caller.is_admin:
            return self.within_token_of(caller)
        present = models.Q(archived_at=None) | self.editors_include(caller)
        return self.shared_with(caller).filter(present)

    def shared_with(self, caller: Caller) -> Self:
        return super().shared_with(caller).within_token_of(caller)

    def editable_by(self, caller: Caller) -> Self:
        return super().editable_by(caller).within_token_of(caller)

    def within_token_of(self, caller: Caller) -> Self:
        ids = caller.limits.agent_ids
        return self if ids is None else self.filter(id__in=ids)

    def pickable_by(self, caller: Caller) -> Self:
        pickable = self.alias(served_audience=served("audience")).filter(
            enabled=True, served_audience=Audience.USER, archived_at=None
        )
        return pickable.shared_with(caller)

    def as_shown_to(self, caller: Caller, keys: Sequence[str] = SHOWN_KEYS) -> Self:
        """Adds `shown_summary` and the like: the draft's for an editor, else what is served."""
        edits = ~models.Q(pk__in=[]) if caller.is_admin else self.editors_include(caller)
        return self.annotate(**{f"shown_{key}": served(key, draft_if=edits) for key in keys})

    def with_revision(self) -> Self:
        """Adds `revision`, the number of the newest."""
        revisions = self.model.revisions.rel.related_model._default_manager
        newest = revisions.filter(agent=models.OuterRef("id")).order_by("-number")
        return self.annotate(revision=models.Subquery(newest.values("number")[:1]))


def _between(low: int, high: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


@named_by_tokens
class Agent(Remembering, Shared):
    """The editable rows. A run reads the switches here, and all else from a revision."""

    name = models.CharField(max_length=NAME_LENGTH, unique=True, validators=[validate_name])
    summary = models.CharField(
        max_length=1000, blank=True, help_text="What it is for, in a line. People see this."
    )
    prompt = models.ForeignKey(Prompt, models.PROTECT, related_name="agents")
    config = models.ForeignKey(ModelConfig, models.PROTECT, related_name="agents")

    scopes = ArrayField(
        models.CharField(max_length=MAX_SCOPE_LENGTH),
        verbose_name="folders",
        default=list,
        blank=True,
        size=100,
        help_text="It may read these, and all that is below them.",
    )
    retrieval_mode = models.CharField(  # noqa: DJ001 (unset is left out of a revision)
        "retrieval", max_length=8, choices=RetrievalMode, null=True, blank=True
    )
    retrieval_top_k = models.PositiveIntegerField(
        "passages",
        default=Retrieval().top_k,
        validators=_between(1, 50),
        help_text="The most hits from one search.",
    )
    retrieval_max_distance = models.FloatField(
        "greatest distance",
        null=True,
        blank=True,
        validators=_between(0, 2),
        help_text="Hits further in meaning than this are dropped. Try values in the search tester.",
    )

    window_messages = models.PositiveIntegerField(
        default=ContextPolicy().window_messages,
        validators=_between(0, 1000),
        help_text="How many earlier messages of a conversation the model is shown.",
    )
    limit_steps = models.PositiveIntegerField(
        "step limit",
        default=Limits().steps,
        validators=_between(1, 1000),
        help_text="The most rounds, and the most tool calls, in one run.",
    )
    limit_depth = models.PositiveIntegerField(
        "depth limit",
        default=Limits().depth,
        db_default=Limits().depth,
        validators=_between(0, 10),
        help_text="How many levels of sub-agents may run below it.",
    )
    limit_seconds = models.PositiveIntegerField(
        "time limit",
        default=Limits().seconds,
        validators=_between(1, 86_400),
        help_text="Seconds for one run.",
    )
    limit_tokens = models.PositiveIntegerField(
        "token limit", null=True, blank=True, validators=[MinValueValidator(1)]
    )
    limit_cost_usd = models.DecimalField(
        "cost limit",
        max_digits=14,
        decimal_places=6,
        null=True,
        blank=True,
        validators=[MinValueValidator(Decimal(0))],
        help_text="US dollars for one run.",
    )

    # Text, because jsonb would reorder its keys, and their order matters to a model.
    output_schema_json = models.TextField(blank=True, db_default="", default="")
    action_kind = models.CharField("chained action", max_length=16, choices=ActionKind, blank=True)
    action_server = models.ForeignKey(
        Server, models.PROTECT, null=True, blank=True, related_name="chained_from"
    )
    action_target = models.CharField(max_length=200, blank=True)

    audience = models.CharField(max_length=16, choices=Audience, default=Audience.USER)
    category = models.CharField(max_length=16, choices=Category, default=Category.ASSISTANT)
    tags = ArrayField(models.CharField(max_length=64), default=list, blank=True, size=50)
    extracts_origin = models.CharField("origin", max_length=100, blank=True)
    extracts_doctype = models.CharField("doctype", max_length=100, blank=True)

    # Switches and rights, like its visibility: read live, and never part of a revision.
    enabled = models.BooleanField(default=True)
    is_default = models.BooleanField(
        "default", default=False, help_text="It answers requests that name no agent."
    )
    published = models.PositiveIntegerField(
        null=True, blank=True, help_text="The revision that callers get. Empty: the newest."
    )
    archived_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = AgentQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        indexes = [
            GinIndex(fields=["tags"], name="agents_by_tag"),
            models.Index(fields=["category", "name"], name="agents_by_category"),
            models.Index(fields=["-is_default", "name"], name="agents_as_picked"),
            models.Index(fields=["-is_default", "-id"], name="agents_newest_first"),
        ]
        constraints = [
            *Shared.Meta.constraints,
            one_of("category", Category),
            one_of("audience", Audience),
            one_of("retrieval_mode", RetrievalMode),
            models.UniqueConstraint(
                name="one_default_agent", fields=["is_default"], condition=models.Q(is_default=True)
            ),
            models.CheckConstraint(
                name="extractor_has_a_contract",
                condition=~models.Q(category=Category.EXTRACTOR, output_schema_json=""),
            ),
            models.CheckConstraint(
                name="only_an_extractor_extracts",
                condition=models.Q(extracts_origin="", extracts_doctype="")
                | models.Q(
                    category=Category.EXTRACTOR, extracts_origin__gt="", extracts_doctype__gt=""
                ),
            ),
            models.UniqueConstraint(
                name="one_extractor_per_doctype",
                fields=["extracts_origin", "extracts_doctype"],
                condition=models.Q(extracts_origin__gt="", archived_at=None),
                violation_error_code="unique",
                violation_error_message="Another agent already extracts this origin and doctype.",
            ),
            models.CheckConstraint(
                name="action_is_whole_and_has_a_contract",
                condition=models.Q(action_kind="", action_target="", action_server=None)
                | models.Q(action_target__gt="", output_schema_json__gt="")
                & (
                    models.Q(action_kind=ActionKind.TOOL, action_server__isnull=False)
                    | models.Q(
                        action_kind__in=["handler", "pg_function", "workflow"], action_server=None
                    )
                ),
            ),
            models.CheckConstraint(
                name="contract_is_an_object",
                condition=models.Q(output_schema_json="")
                | models.Q(IsJsonObject("output_schema_json")),
            ),
        ]
        triggers = [
            audited("agent"),
            forget_schedules("agent"),
            pgtrigger.Trigger(
                name="record_publication",
                when=pgtrigger.After,
                operation=pgtrigger.Update,
                condition=pgtrigger.AnyChange("published"),
                func=f"""
                    INSERT INTO agents_publication (agent_id, revision, author, reason, created_at)
                    VALUES (NEW.id, NEW.published, {ACTOR}, {REASON}, clock_timestamp());
                    RETURN NULL;
                """,
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def output_schema(self) -> dict[str, Any] | None:
        return json.loads(self.output_schema_json) if self.output_schema_json else None

    def clean(self) -> None:
        super().clean()
        is_extractor = self.category == Category.EXTRACTOR
        if is_extractor and not self.output_schema_json:
            raise ValidationError({"category": "An extractor needs `properties`, its contract."})
        if self.extracts_origin and not is_extractor:
            raise ValidationError({"extracts": "Only an agent of category extractor has this."})
        if self.action_kind and not self.output_schema_json:
            raise ValidationError({"chained_action": "This needs `properties`, a contract."})
