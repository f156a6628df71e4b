from decimal import Decimal
from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from agents.models.prompt import Prompt
from agents.spec import ContextPolicy, Limits, Retrieval
from core.accounts.caller import Caller
from core.accounts.models import Owned, OwnedQuerySet, audited
from core.fields import NAME_LENGTH, one_of, validate_name
from knowledge.scopes import MAX_SCOPE_LENGTH
from providers.models import ModelConfig
from providers.tools.models import Server


class Visibility(models.TextChoices):
    PRIVATE = "private", "Private: only its editors"
    ORG = "org", "Its organization"
    PUBLIC = "public", "Anyone who is signed in"


class Audience(models.TextChoices):
    USER = "user", "People: shown in pickers"
    SYSTEM = "system", "Programs: kept out of pickers"


class RetrievalMode(models.TextChoices):
    AUTO = "auto", "Search before each answer"
    TOOL = "tool", "Let the model search"
    BOTH = "both", "Both"
    OFF = "off", "Off"


class AgentQuerySet(OwnedQuerySet["Agent"]):
    def visible_to(self, caller: Caller) -> Self:
        if caller.is_admin:
            return self
        return self.filter(
            models.Q(visibility=Visibility.PUBLIC)
            | models.Q(visibility=Visibility.ORG, organization_id__in=caller.organization_ids)
            | self.editors_include(caller)
        )

    def pickable_by(self, caller: Caller) -> Self:
        return self.visible_to(caller).filter(enabled=True, audience=Audience.USER)

    def with_revision(self) -> Self:
        """Adds `revision`, the number of the newest."""
        revisions = self.model.revisions.rel.related_model.objects
        newest = revisions.filter(agent=models.OuterRef("id")).order_by("-number")
        return self.annotate(revision=models.Subquery(newest.values("number")[:1]))


def _between(low: int, high: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class Agent(Owned):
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

    # Switches and rights: read live, and never part of a revision.
    enabled = models.BooleanField(default=True)
    is_default = models.BooleanField(
        "default", default=False, help_text="It answers requests that name no agent."
    )
    visibility = models.CharField(max_length=16, choices=Visibility, default=Visibility.PRIVATE)
    audience = models.CharField(max_length=16, choices=Audience, default=Audience.USER)
    tags = ArrayField(models.CharField(max_length=64), default=list, blank=True, size=50)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = AgentQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [
            one_of("visibility", Visibility),
            one_of("audience", Audience),
            one_of("retrieval_mode", RetrievalMode),
            models.UniqueConstraint(
                name="one_default_agent", fields=["is_default"], condition=models.Q(is_default=True)
            ),
            models.CheckConstraint(
                name="shared_with_an_organization",
                condition=~models.Q(visibility=Visibility.ORG, organization=None),
            ),
        ]
        triggers = [audited("agent")]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if self.visibility == Visibility.ORG and self.organization_id is None:
            raise ValidationError({"organization": "Name the organization to share it with."})


class ToolBinding(models.Model):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="tool_bindings")
    server = models.ForeignKey(Server, models.PROTECT, related_name="bindings")
    tools = ArrayField(
        models.CharField(max_length=200),
        null=True,
        blank=True,
        help_text="The tools that the agent may call. NULL is all of them, and empty is none.",
    )
    position = models.PositiveIntegerField(db_default=0)

    class Meta:
        ordering = ["position", "id"]
        verbose_name = "agent's tool binding"
        constraints = [
            models.UniqueConstraint(fields=["agent", "server"], name="one_binding_per_server")
        ]
        triggers = [
            audited(
                "tool binding",
                subject="""concat_ws(' to ',
                    (SELECT name FROM tools_server WHERE id = changed.server_id),
                    (SELECT name FROM agents_agent WHERE id = changed.agent_id))""",
            )
        ]

    def __str__(self) -> str:
        return f"{self.server} to {self.agent}"
