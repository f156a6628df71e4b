import uuid
from typing import Self

from django.db import models

from core.accounts.caller import Caller
from core.accounts.models import OwnedQuerySet, User


class LoggedQuerySet(models.QuerySet["LoggedQuery"]):
    def visible_to(self, caller: Caller) -> Self:
        if caller.is_admin:
            return self
        edits_its_source = OwnedQuerySet.editors_include(caller, "source__")
        return self.filter(models.Q(user_id=caller.user_id) | edits_its_source)


class LoggedQuery(models.Model):
    """One query that was asked. A receipt stands for its row, so it stays while its source does."""

    class Status(models.TextChoices):
        OK = "ok", "Answered"
        REJECTED = "rejected"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    source = models.ForeignKey("catalog.Source", models.CASCADE, related_name="+")
    source_version = models.PositiveIntegerField()
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    username = models.TextField()
    via = models.TextField()
    agent = models.TextField(blank=True)
    run_id = models.UUIDField(null=True, db_index=True)
    status = models.CharField(max_length=8, choices=Status)
    query = models.JSONField(null=True)  # null if it was too large
    anchor = models.DateTimeField()
    scope = models.JSONField()
    scope_fingerprint = models.TextField()
    plan_hash = models.TextField(blank=True)
    projection = models.TextField(blank=True)
    notes = models.JSONField(default=list)
    errors = models.JSONField(default=list)
    row_count = models.PositiveIntegerField(null=True)
    duration_ms = models.PositiveIntegerField()
    # Not derived from the master key, since stored evidence must outlive a change of that.
    signing_key = models.UUIDField(default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    objects = LoggedQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        verbose_name = "query"
        verbose_name_plural = "queries"

    def __str__(self) -> str:
        return f"Query {str(self.id)[:8]}"


class KeptResult(models.Model):
    """The rows that a query gave, for the person to open. After a time they are computed again."""

    query = models.OneToOneField(LoggedQuery, models.CASCADE, primary_key=True, related_name="+")
    content = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return f"Result of {self.query_id}"
