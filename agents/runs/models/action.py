from django.db import models

from agents.models import ActionKind
from agents.runs.models.approval import Approval
from agents.runs.models.run import Run
from core.fields import one_of
from providers.tools.models import Server


class ActionStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"  # for approval
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    INTERRUPTED = "interrupted"  # it may or may not have taken effect


class FiredAction(models.Model):
    """The chained action of one run."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="action")
    kind = models.CharField(max_length=16, choices=ActionKind)
    target = models.TextField(help_text="For a tool, `server.tool`.")
    server = models.ForeignKey(Server, models.SET_NULL, null=True, related_name="+")
    status = models.CharField(max_length=16, choices=ActionStatus, default=ActionStatus.QUEUED)
    result = models.TextField(blank=True)
    error = models.JSONField(null=True, blank=True)
    retries = models.PositiveIntegerField(default=0, help_text="By people.")
    approval = models.ForeignKey(
        Approval, models.SET_NULL, null=True, related_name="+", help_text="Of this try alone."
    )
    token_id = models.BigIntegerField(null=True, help_text="Of the token that asked, if one did.")
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [one_of("status", ActionStatus), one_of("kind", ActionKind)]

    def __str__(self) -> str:
        return f"{self.target} after {self.run}"

    @property
    def can_retry(self) -> bool:
        return self.status in (ActionStatus.FAILED, ActionStatus.INTERRUPTED)
