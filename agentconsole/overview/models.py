"""Each past day, added up once, so that the home page reads only today's runs and charges."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from agentconsole.overview.figures import STORED
from agents.models import Agent
from agents.runs.models import Feedback
from core.accounts.models import User


class TalliedDay(models.Model):
    day = models.DateField(primary_key=True)
    is_settled = models.BooleanField(help_text="All its runs had ended, so its tallies are final.")

    def __str__(self) -> str:
        return self.day.isoformat()


class Sums(models.Model):
    runs = models.PositiveIntegerField()
    errors = models.PositiveIntegerField()
    timed_runs = models.PositiveIntegerField()
    total_seconds = models.FloatField()
    slowest_seconds = models.FloatField()
    known_cost_usd = models.DecimalField(max_digits=22, decimal_places=12)
    unpriced_calls = models.PositiveIntegerField()

    class Meta:
        abstract = True


class Tally(Sums):
    """One person's use of one agent and model, on one day in UTC. It outlives the runs."""

    day = models.DateField(db_index=True)
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+")
    agent_name = models.TextField()
    model = models.TextField()
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False)

    class Meta:
        indexes = [
            models.Index(name="tallies_by_agent_name", fields=["agent_name"]),
            # With every figure, since one person's tallies lie scattered over the whole table.
            models.Index(
                name="tallies_by_person",
                fields=["user", "day"],
                include=["agent", "agent_name", "model", *STORED],
            ),
        ]

    def __str__(self) -> str:
        return f"{self.agent_name} on {self.day}"


class FeedbackLabel(models.Model):
    """A copy of what a thumb's run says of itself, which spares a search among all runs."""

    # The job drops the label of a thumb that is gone. Until then nothing reads it.
    feedback = models.OneToOneField(
        Feedback, models.DO_NOTHING, primary_key=True, related_name="label", db_constraint=False
    )
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+")
    agent_name = models.TextField()
    model = models.TextField()

    def __str__(self) -> str:
        return f"feedback on {self.agent_name}"


class Share(models.Model):
    """Tallies too many to read one by one: all of them, or those of one team's agents.

    It grants nothing. It is read only for somebody who edits every one of its agents now.
    """

    agent_ids = ArrayField(models.BigIntegerField(), null=True, help_text="Null for all tallies.")
    has_subtotals = models.BooleanField(default=False)
    has_running_totals = models.BooleanField(default=False)

    def __str__(self) -> str:
        return "all use" if self.agent_ids is None else f"the use of {len(self.agent_ids)} agents"


class Subtotal(Sums):
    """A share's tallies of one day and model: for one agent, for one person, or all together."""

    share = models.ForeignKey(Share, models.CASCADE, related_name="+", db_index=False)
    by = models.TextField(help_text="agent, person or model.")
    is_running = models.BooleanField(help_text="It is of every tallied day from this Monday on.")
    day = models.DateField()
    model = models.TextField()
    agent_name = models.TextField(db_default="")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False)

    class Meta:
        indexes = [
            models.Index(
                name="subtotals_by_day",
                fields=["share", "by", "is_running", "day", "model", "-slowest_seconds"],
            ),
            models.Index(
                name="subtotals_by_agent",
                fields=["agent_name", "share"],
                condition=models.Q(by="agent"),
            ),
            models.Index(name="subtotals_by_person", fields=["user", "share"]),
        ]

    def __str__(self) -> str:
        return f"{self.share} by {self.by} on {self.day}"
