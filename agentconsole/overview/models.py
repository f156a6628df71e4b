"""Each past day, added up once, so that the home page reads only today's runs and charges."""

from django.db import models

from agents.models import Agent
from core.accounts.models import User


class TalliedDay(models.Model):
    day = models.DateField(primary_key=True)
    is_settled = models.BooleanField(help_text="All its runs had ended, so its tallies are final.")

    def __str__(self) -> str:
        return self.day.isoformat()


class Tally(models.Model):
    """One person's use of one agent and model, on one day in UTC. It outlives the runs."""

    day = models.DateField(db_index=True)
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+")
    agent_name = models.TextField()
    model = models.TextField()
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")

    runs = models.PositiveIntegerField()
    errors = models.PositiveIntegerField()
    timed_runs = models.PositiveIntegerField()
    total_seconds = models.FloatField()
    slowest_seconds = models.FloatField()
    known_cost_usd = models.DecimalField(max_digits=22, decimal_places=12)
    unpriced_calls = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.agent_name} on {self.day}"
