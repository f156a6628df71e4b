from decimal import Decimal
from typing import Self

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from agents.models import Agent
from agents.runs.models import Run
from core.accounts.caller import Caller
from core.fields import one_of
from evals.models.run import EvalStatus, cost_field


class ReplayOutcome(models.TextChoices):
    DIVERGED = "diverged"
    FAILED = "failed"
    CHANGED = "changed"
    SAME = "same"
    SKIPPED = "skipped"
    PENDING = "pending"


class ReplayQuerySet(models.QuerySet["Replay"]):
    def visible_to(self, caller: Caller) -> Self:
        return self.filter(agent__in=Agent.objects.editable_by(caller))


class Replay(models.Model):
    """One revision, tried on real runs. Its figures sum up its results so far."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="replays")
    revision = models.PositiveIntegerField()
    started_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    max_cost_usd = models.DecimalField("spending cap", max_digits=16, decimal_places=6, null=True)

    status = models.TextField(choices=EvalStatus, default=EvalStatus.QUEUED)
    error = models.JSONField(null=True)
    notes = models.JSONField(default=list)
    total = models.PositiveIntegerField()
    same = models.PositiveIntegerField(default=0)
    changed = models.PositiveIntegerField(default=0)
    diverged = models.PositiveIntegerField(default=0)
    failed = models.PositiveIntegerField(default=0)
    skipped = models.PositiveIntegerField(default=0)
    cost_usd = cost_field()  # of the whole replay
    cost_before_usd = cost_field()  # these two, of the runs that were answered both times
    cost_after_usd = cost_field()

    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    objects = ReplayQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        constraints = [one_of("status", EvalStatus)]

    def __str__(self) -> str:
        return f"Replay {self.id} of {self.reference}"

    @property
    def reference(self) -> str:
        return f"{self.agent.name}@{self.revision}"

    @property
    def done(self) -> int:
        return self.same + self.changed + self.diverged + self.failed + self.skipped

    @property
    def cost_change_usd(self) -> Decimal | None:
        before, after = self.cost_before_usd, self.cost_after_usd
        return None if before is None or after is None else after - before


class ReplayResult(models.Model):
    """It holds none of the two runs' words, so that those go when the conversation is deleted."""

    replay = models.ForeignKey(Replay, models.CASCADE, related_name="results")
    original = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    outcome = models.TextField(choices=ReplayOutcome, default=ReplayOutcome.PENDING)
    why_skipped = models.JSONField(null=True)
    diverged_at = models.PositiveIntegerField(
        null=True, help_text="The step that the unrecorded call would have been."
    )
    left_out = ArrayField(
        models.PositiveIntegerField(),
        default=list,
        help_text="The steps of the original whose calls were not made again.",
    )
    cost_before_usd = cost_field()  # of the agent's own model calls, which are all that is repeated
    cost_after_usd = cost_field()

    class Meta:
        ordering = ["id"]
        constraints = [one_of("outcome", ReplayOutcome)]

    def __str__(self) -> str:
        return f"{self.replay}, result {self.id}"
