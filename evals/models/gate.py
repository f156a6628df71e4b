from typing import Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from agents.models import Agent
from core.accounts.caller import Caller
from core.accounts.models import audited
from evals.models.suite import Suite


class GateQuerySet(models.QuerySet["Gate"]):
    def visible_to(self, caller: Caller) -> Self:
        return self.filter(agent__in=Agent.objects.editable_by(caller))


class Gate(models.Model):
    """What a revision must score before it may be published."""

    agent = models.OneToOneField(Agent, models.CASCADE, related_name="gate")
    suite = models.ForeignKey(Suite, models.PROTECT, related_name="gates")
    min_score = models.FloatField(validators=[MinValueValidator(0), MaxValueValidator(1)])
    no_regressions = models.BooleanField(
        default=False, help_text="Every case that the published revision passed must still pass."
    )

    objects = GateQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(name="gate_score", condition=models.Q(min_score__range=(0, 1)))
        ]
        triggers = [
            audited("gate", subject="(SELECT name FROM agents_agent WHERE id = changed.agent_id)")
        ]

    def __str__(self) -> str:
        return f"Gate of {self.agent}"
