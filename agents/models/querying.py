"""The columns that bind an agent to a catalog. They can only narrow what its caller may read."""

from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from agents.spec import CATALOG_QUERIES, CATALOG_ROWS
from knowledge.catalog.models import Source
from knowledge.catalog.scope import ALL


class CatalogWrites(models.TextChoices):
    ALLOW = "allow", "Allowed"
    APPROVE = "approve", "Need approval"
    DENY = "deny", "Not offered"


def everything() -> str:
    return ALL


def _budget(name: str, usual: int) -> "models.PositiveIntegerField[Any, int]":
    help_text = "For one run, with its sub-agents."
    return models.PositiveIntegerField(name, default=usual, db_default=usual, help_text=help_text)


class Querying(models.Model):
    catalog_source = models.ForeignKey(
        Source, models.PROTECT, null=True, blank=True, related_name="agents"
    )
    # A list of names, or "*".
    catalog_capabilities = models.JSONField(
        default=everything, db_default=models.Value(ALL, models.JSONField()), blank=True
    )
    # The values of each partition that it narrows.
    catalog_partitions = models.JSONField(
        default=dict, db_default=models.Value({}, models.JSONField()), blank=True
    )
    catalog_queries = _budget("queries", CATALOG_QUERIES)
    catalog_rows = _budget("rows", CATALOG_ROWS)
    catalog_minutes = models.PositiveIntegerField(
        "minutes",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(525_600)],
        help_text="From the start of a run until its scope expires.",
    )
    catalog_writes = models.CharField(
        "writes",
        max_length=8,
        choices=CatalogWrites,
        default=CatalogWrites.ALLOW,
        db_default=CatalogWrites.ALLOW,
        help_text="Storing records, datasets and charts.",
    )

    class Meta:
        abstract = True
