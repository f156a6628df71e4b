from decimal import Decimal
from typing import Self

import pgtrigger
from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from agents.models import Agent
from agents.runs.models import Run
from core.accounts.caller import Caller
from core.fields import one_of
from evals.models.auditing import audited_on_suite
from evals.models.suite import Case, Suite, WrittenCase


class EvalStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"  # also one that was cancelled or met its cap, as its error says


UNFINISHED = [EvalStatus.QUEUED, EvalStatus.RUNNING]


def cost_field() -> "models.DecimalField[Decimal | None, Decimal | None]":
    return models.DecimalField(
        "cost", max_digits=22, decimal_places=12, null=True, help_text="Empty if it is unknown."
    )


class EvalRunQuerySet(models.QuerySet["EvalRun"]):
    def visible_to(self, caller: Caller) -> Self:
        return self.filter(suite__in=Suite.objects.visible_to(caller))


class EvalRun(models.Model):
    """One revision, tried on a suite's cases. What it needs of the suite is copied as it starts."""

    suite = models.ForeignKey(Suite, models.CASCADE, related_name="runs")
    name = models.CharField(max_length=200, blank=True)
    started_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    revision = models.PositiveIntegerField()
    model = models.TextField(blank=True, help_text="Tried in place of the revision's own.")
    judge = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+")
    judge_revision = models.PositiveIntegerField(null=True)
    live_tools = ArrayField(models.TextField(), default=list)
    repeats = models.PositiveSmallIntegerField(default=1)
    only_cases = ArrayField(models.BigIntegerField(), null=True, help_text="Empty: all of them.")
    concurrency = models.PositiveSmallIntegerField(default=8)
    max_cost_usd = models.DecimalField("spending cap", max_digits=16, decimal_places=6, null=True)

    status = models.TextField(choices=EvalStatus, default=EvalStatus.QUEUED)
    done = models.PositiveIntegerField(default=0, help_text="The trials that have finished.")
    total = models.PositiveIntegerField(default=0, help_text="0 until the cases are taken.")
    error = models.JSONField(null=True)
    notes = models.JSONField(default=list)
    scores = models.JSONField(
        default=dict, help_text="For each measure: mean, stderr, scored and unscored."
    )
    cost_usd = cost_field()

    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    objects = EvalRunQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        constraints = [one_of("status", EvalStatus)]
        triggers = [audited_on_suite("runs_deleted", pgtrigger.Delete)]

    def __str__(self) -> str:
        return self.name or f"{self.suite}, run {self.id}"


class CaseResult(WrittenCase):
    """A case as it was when the run began, and its scores over all repeats."""

    eval_run = models.ForeignKey(EvalRun, models.CASCADE, related_name="results")
    case = models.ForeignKey(Case, models.SET_NULL, null=True, related_name="results")
    scores = models.JSONField(
        default=dict,
        help_text="The mean of each measure, null where unscored: answer, tools, agents, sources,"
        " cost_usd and seconds. Empty until every repeat is done.",
    )

    class Meta:
        ordering = ["id"]


class Trial(models.Model):
    """One repeat of one case, stored when it has finished. Repeats count from 1."""

    result = models.ForeignKey(CaseResult, models.CASCADE, related_name="trials", db_index=False)
    repeat = models.PositiveSmallIntegerField()
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    judge_run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    text = models.TextField(blank=True, help_text="The agent's last answer.")
    error = models.JSONField(null=True, help_text="Why the agent failed.")
    verdicts = models.JSONField(default=dict, help_text="A `Verdict` for each score.")
    cost_usd = cost_field()  # the agent's alone
    judge_cost_usd = cost_field()
    seconds = models.FloatField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["result", "repeat"], name="one_trial_per_repeat")
        ]

    def __str__(self) -> str:
        return f"{self.result}, repeat {self.repeat}"
