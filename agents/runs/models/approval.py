import json
import uuid
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from agents.runs.models.conversation import within_token_of
from agents.runs.models.run import Run
from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.fields import one_of


class ApprovalStatus(models.TextChoices):
    PENDING = "pending"
    APPROVED = "approved"
    DENIED = "denied"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"  # its run was cancelled


class ApprovalQuerySet(models.QuerySet["Approval"]):
    def visible_to(self, caller: Caller) -> Self:
        """Those that are the caller's to decide."""
        known = self
        if caller.limits.is_for_agents:
            known = self.filter(within_token_of(caller, "run__conversation_id"), run__isnull=False)
        if caller.is_admin:
            return known
        as_member = models.Q(approvers_id__in=caller.organization_ids)
        return known.filter(models.Q(approver_id=caller.user_id) | as_member)


class Approval(models.Model):
    """One guarded call, or a question. An admin may decide it, as may `approver` or `approvers`.

    It is asked by an agent's `run`, or else by an origin: see `approvals/origins.py`.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    run = models.ForeignKey(
        Run,
        models.CASCADE,
        null=True,
        related_name="approvals",
        help_text="The root of the tree that waits.",
    )
    calling_run = models.ForeignKey(
        Run,
        models.CASCADE,
        null=True,
        related_name="+",
        db_index=False,
        help_text="The one that made the call: the root, or a sub-agent's.",
    )
    step = models.PositiveIntegerField(
        default=0, help_text="The call, among the steps of `calling_run`."
    )
    root_step = models.PositiveIntegerField(
        default=0, help_text="The root's call that it is, or lies under."
    )
    is_for_action = models.BooleanField(
        default=False,
        db_default=False,
        help_text="The call is the run's chained action. It is numbered after the run's steps.",
    )
    agent_name = models.TextField()
    server = models.TextField()
    tool = models.TextField()
    arguments_json = models.TextField()  # jsonb would reorder the keys
    question = models.TextField(
        blank=True, default="", db_default="", help_text="Asked in place of a call."
    )

    origin_kind = models.TextField(blank=True, default="", db_default="")
    origin_id = models.UUIDField(null=True, blank=True)
    origin_name = models.TextField(blank=True, default="", db_default="")
    origin_user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True, related_name="+"
    )

    approver = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    approvers = models.ForeignKey(Organization, models.SET_NULL, null=True, related_name="+")
    status = models.CharField(max_length=16, choices=ApprovalStatus, default=ApprovalStatus.PENDING)
    reason = models.TextField(blank=True)
    decided_by = models.TextField(blank=True, help_text="A username.")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    decided_at = models.DateTimeField(null=True, blank=True)

    objects = ApprovalQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            one_of("status", ApprovalStatus),
            models.UniqueConstraint(fields=["calling_run", "step"], name="one_approval_per_call"),
            models.CheckConstraint(
                name="approval_has_one_asker",
                condition=models.Q(run__isnull=False, calling_run__isnull=False, origin_id=None)
                | models.Q(run=None, origin_id__isnull=False, origin_user__isnull=False),
            ),
        ]
        indexes = [
            models.Index(fields=["-created_at"], name="approvals_by_time"),
            models.Index(
                fields=["origin_id"],
                name="approvals_by_origin",
                condition=models.Q(origin_id__isnull=False),
            ),
            models.Index(
                fields=["expires_at"],
                name="pending_approvals",
                condition=models.Q(status=ApprovalStatus.PENDING),
            ),
        ]

    def __str__(self) -> str:
        asked = f"{self.server}.{self.tool} by" if self.tool else "the request of"
        return f"{asked} {self.agent_name or self.origin_name}"

    @property
    def asked_by(self) -> str:
        return str(self.run.user if self.run else self.origin_user)

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(json.loads(self.arguments_json))
