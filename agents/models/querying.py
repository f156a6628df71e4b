"""Binds an agent to a source. It can only narrow what the agent's caller may read."""

from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from agents.models.agent import Agent
from agents.spec import CatalogBudgets
from core.accounts.models import audited
from core.fields import one_of
from knowledge.catalog.models import Source


class CatalogWrites(models.TextChoices):
    DENY = "deny", "Read only"
    APPROVE = "approve", "Write after approval"
    ALLOW = "allow", "Read and write"


def _budget(usual: int) -> "models.PositiveIntegerField[Any, int]":
    help_text = "For one run, with its sub-agents."
    return models.PositiveIntegerField(default=usual, db_default=usual, help_text=help_text)


class CatalogBinding(models.Model):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="catalog_bindings")
    source = models.ForeignKey(Source, models.PROTECT, related_name="bindings")
    capabilities = models.JSONField(blank=True)  # a list of names, or "*"
    partitions = models.JSONField(blank=True)  # the values of each one that it narrows
    queries = _budget(CatalogBudgets().queries)
    rows = _budget(CatalogBudgets().rows)
    minutes = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(525_600)],
        help_text="From the start of a run until its scope expires.",
    )
    writes = models.CharField(max_length=8, choices=CatalogWrites)
    position = models.PositiveIntegerField(db_default=0)

    class Meta:
        ordering = ["position", "id"]
        verbose_name = "agent's source"
        constraints = [
            one_of("writes", CatalogWrites),
            models.UniqueConstraint(fields=["agent", "source"], name="one_binding_per_source"),
        ]
        triggers = [
            audited(
                "catalog binding",
                subject="""concat_ws(' to ',
                    (SELECT name FROM catalog_source WHERE id = changed.source_id),
                    (SELECT name FROM agents_agent WHERE id = changed.agent_id))""",
            )
        ]

    def __str__(self) -> str:
        return f"{self.source} to {self.agent}"
