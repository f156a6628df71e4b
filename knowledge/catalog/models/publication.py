import uuid
from typing import Self

from django.db import models

from core.accounts.caller import Caller
from core.accounts.models import Organization, audited
from core.fields import one_of
from knowledge.catalog.models.derived import DerivedDataset


class PublicationStatus(models.TextChoices):
    PENDING = "pending", "Needs approval"
    PUBLISHED = "published"
    DENIED = "denied"
    UNPUBLISHED = "unpublished"
    REPLACED = "replaced"


class PublicationQuerySet(models.QuerySet["Publication"]):
    def visible_to(self, caller: Caller) -> Self:
        """The team is shown its charts, and not the row."""
        return self if caller.is_admin else self.filter(dataset__owner_id=caller.user_id)

    def waiting_for(self, caller: Caller) -> Self:
        return self.filter(status=PublicationStatus.PENDING, dataset__owner_id=caller.user_id)

    def decided_for(self, caller: Caller) -> Self:
        own = self.filter(dataset__owner_id=caller.user_id)
        return own.exclude(status=PublicationStatus.PENDING).order_by("-decided_at")

    def shared_with(self, caller: Caller) -> Self:
        """What they see of each still depends on their scope."""
        published = self.filter(status=PublicationStatus.PUBLISHED)
        return published if caller.is_admin else published.filter(team__in=caller.organization_ids)

    def with_datasets(self) -> Self:
        related = ("team", "dataset__source", "dataset__owner", "dataset__origin")
        return self.select_related(*related).defer("dataset__rows")


class Publication(models.Model):
    """One version of a dataset, and its charts, for one team. It begins as a proposal."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    dataset = models.ForeignKey(DerivedDataset, models.CASCADE, related_name="publications")
    team = models.ForeignKey(Organization, models.CASCADE, related_name="+")
    # Each is {name, presentation}, copied so that nothing changes after it is approved.
    charts = models.JSONField()
    agent = models.TextField(blank=True, help_text="The agent that proposed it.")
    status = models.TextField(choices=PublicationStatus, default=PublicationStatus.PENDING)
    created_at = models.DateTimeField(auto_now_add=True)
    decided_at = models.DateTimeField(null=True)

    objects = PublicationQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        constraints = [one_of("status", PublicationStatus)]
        triggers = [
            audited(
                "publication",
                subject="""concat_ws(' to ',
                    (SELECT name || '@' || version FROM catalog_deriveddataset
                        WHERE id = changed.dataset_id),
                    (SELECT name FROM accounts_organization WHERE id = changed.team_id))""",
                ignored=["charts", "decided_at"],
            )
        ]

    def __str__(self) -> str:
        return f"{self.dataset} to {self.team}"

    @property
    def notice_key(self) -> str:
        return f"publication:{self.pk}"
