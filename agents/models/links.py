"""An agent's links to servers, skills, fallback models and other agents, each list in order."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from agents.models.agent import Agent
from agents.models.skill import Skill
from core.accounts.models import Organization, audited
from core.fields import one_of
from providers.models import LanguageModel
from providers.tools.models import Server


class ToolBinding(models.Model):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="tool_bindings")
    server = models.ForeignKey(Server, models.PROTECT, related_name="bindings")
    tools = ArrayField(
        models.CharField(max_length=200),
        null=True,
        blank=True,
        help_text="The tools that the agent may call. NULL is all of them, and empty is none.",
    )
    approve = ArrayField(
        models.CharField(max_length=200),
        default=list,
        db_default=[],
        blank=True,
        help_text="The tools whose calls wait for approval.",
    )
    approvers = models.ForeignKey(
        Organization,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="Whose members decide. With none, the caller does.",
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


class Load(models.TextChoices):
    ALWAYS = "always", "Always"
    MATCH = "match", "When the message matches it"
    ON_REQUEST = "on_request", "When the model asks for it"


class SkillLink(models.Model):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="skill_links")
    skill = models.ForeignKey(Skill, models.PROTECT, related_name="links")
    load = models.CharField(max_length=16, choices=Load, db_default=Load.ALWAYS)
    position = models.PositiveIntegerField(db_default=0)

    class Meta:
        ordering = ["position", "id"]
        verbose_name = "agent's skill"
        constraints = [
            one_of("load", Load),
            models.UniqueConstraint(fields=["agent", "skill"], name="one_link_per_skill"),
        ]
        triggers = [
            audited(
                "skill link",
                subject="""concat_ws(' to ',
                    (SELECT name FROM agents_skill WHERE id = changed.skill_id),
                    (SELECT name FROM agents_agent WHERE id = changed.agent_id))""",
            )
        ]

    def __str__(self) -> str:
        return f"{self.skill} to {self.agent}"


class SubAgentLink(models.Model):
    """A cycle is allowed here. It is the run that refuses to go round it."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="sub_agent_links")
    sub_agent = models.ForeignKey(Agent, models.PROTECT, related_name="parent_links")
    position = models.PositiveIntegerField(db_default=0)

    class Meta:
        ordering = ["position", "id"]
        verbose_name = "parent agent"
        constraints = [
            models.UniqueConstraint(fields=["agent", "sub_agent"], name="one_link_per_sub_agent")
        ]
        triggers = [
            audited(
                "sub-agent link",
                subject="""concat_ws(' to ',
                    (SELECT name FROM agents_agent WHERE id = changed.sub_agent_id),
                    (SELECT name FROM agents_agent WHERE id = changed.agent_id))""",
            )
        ]

    def __str__(self) -> str:
        return f"{self.sub_agent} to {self.agent}"


class FallbackLink(models.Model):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="fallback_links")
    model = models.ForeignKey(LanguageModel, models.PROTECT, related_name="fallback_links")
    position = models.PositiveIntegerField(db_default=0)

    class Meta:
        ordering = ["position", "id"]
        verbose_name = "agent's fallback"
        constraints = [
            models.UniqueConstraint(fields=["agent", "model"], name="one_link_per_fallback")
        ]
        triggers = [
            audited(
                "fallback link",
                subject="""concat_ws(' to ',
                    (SELECT api_name FROM providers_model WHERE id = changed.model_id),
                    (SELECT name FROM agents_agent WHERE id = changed.agent_id))""",
            )
        ]

    def __str__(self) -> str:
        return f"{self.model} to {self.agent}"
