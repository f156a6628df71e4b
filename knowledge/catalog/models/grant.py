from typing import Self

from django.db import models
from django.utils import timezone

from core.accounts.caller import Caller
from core.accounts.models import OwnedQuerySet, User, audited


class GrantQuerySet(models.QuerySet["Grant"]):
    def in_force(self) -> Self:
        return self.filter(models.Q(expires_at=None) | models.Q(expires_at__gt=timezone.now()))

    def visible_to(self, caller: Caller) -> Self:
        if caller.is_admin:
            return self
        return self.filter(OwnedQuerySet.editors_include(caller, "source__"))


class Grant(models.Model):
    """What one person may read in one source. Revoking deletes it, so its id never returns."""

    source = models.ForeignKey("catalog.Source", models.CASCADE, related_name="grants")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    # A list of names, or "*".
    capabilities = models.JSONField(default=list, blank=True)
    # Each partition's values or "*", or "*" for them all. One that is left out allows nothing.
    partitions = models.JSONField(default=dict, blank=True)
    max_queries = models.PositiveIntegerField(
        "queries", null=True, blank=True, help_text="For one run of an agent. Empty is no limit."
    )
    max_rows = models.PositiveIntegerField(
        "rows", null=True, blank=True, help_text="For one run of an agent. Empty is no limit."
    )
    expires_at = models.DateTimeField("expiry", null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = GrantQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["source", "user"], name="one_source_grant_each")
        ]
        triggers = [
            audited(
                "source grant",
                subject="""concat_ws(' to ',
                    (SELECT name FROM catalog_source WHERE id = changed.source_id),
                    (SELECT username FROM accounts_user WHERE id = changed.user_id))""",
            )
        ]

    def __str__(self) -> str:
        return f"{self.source} to {self.user}"
