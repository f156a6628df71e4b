import uuid
from typing import Any, Self

import pgtrigger
from django.db import models

from core.accounts.caller import Caller
from core.accounts.models import User
from knowledge.catalog.definition import Field


def _once_for_each_key(name: str, *fields: str) -> models.UniqueConstraint:
    return models.UniqueConstraint(
        name=name, fields=[*fields, "idempotency_key"], condition=~models.Q(idempotency_key="")
    )


class DerivedDatasetQuerySet(models.QuerySet["DerivedDataset"]):
    def visible_to(self, caller: Caller) -> Self:
        """Others reach it only through a publication."""
        return self.filter(owner_id=caller.user_id)

    def latest_versions(self) -> Self:
        newest = self.order_by("source_id", "owner_id", "name", "-version")
        return self.filter(pk__in=newest.distinct("source_id", "owner_id", "name").values("pk"))


class DerivedDataset(models.Model):
    """One version of a materialized receipt. Read its rows through `derived.viewing`."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    source = models.ForeignKey("catalog.Source", models.CASCADE, related_name="+")
    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    # Each person has names of their own, so that a clash tells nothing of anybody else's.
    name = models.TextField()
    version = models.PositiveIntegerField()
    description = models.TextField(blank=True)
    # The query that gave its rows, with the anchor and the scope.
    origin = models.ForeignKey("catalog.LoggedQuery", models.CASCADE, related_name="+")
    # The version that this query read, if that was derived. It may since have been deleted.
    parent = models.ForeignKey(
        "self", models.DO_NOTHING, null=True, related_name="+", db_constraint=False
    )
    capabilities = models.JSONField()
    columns = models.JSONField()
    rows = models.JSONField()
    has_more = models.BooleanField()
    from_receipt = models.TextField()
    idempotency_key = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = DerivedDatasetQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.UniqueConstraint(
                fields=["source", "owner", "name", "version"], name="derived_dataset_versions"
            ),
            _once_for_each_key("one_derived_dataset_per_key", "source", "owner"),
        ]
        triggers = [pgtrigger.Protect(name="immutable", operation=pgtrigger.Update)]

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def fields(self) -> list[Field]:
        return [Field.model_validate(column) for column in self.columns]


class ChartQuerySet(models.QuerySet["Chart"]):
    def visible_to(self, caller: Caller) -> Self:
        return self.filter(owner_id=caller.user_id)

    def presentations_of(self, dataset: DerivedDataset) -> dict[str, Any]:
        """Its owner's latest chart of each name, whichever version that was made for."""
        own = self.filter(owner_id=dataset.owner_id, dataset__owner_id=dataset.owner_id)
        own = own.filter(dataset__source_id=dataset.source_id, dataset__name=dataset.name)
        return dict(own.order_by("created_at").values_list("name", "presentation"))


class Chart(models.Model):
    """It never changes, so a conversation keeps the chart that it was shown."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    dataset = models.ForeignKey(DerivedDataset, models.CASCADE, related_name="charts")
    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.TextField()
    presentation = models.JSONField()
    idempotency_key = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = ChartQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        constraints = [_once_for_each_key("one_chart_per_key", "owner")]
        triggers = [pgtrigger.Protect(name="immutable", operation=pgtrigger.Update)]

    def __str__(self) -> str:
        return self.name
