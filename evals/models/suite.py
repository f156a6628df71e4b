from functools import cached_property
from typing import Self

import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.functions import MD5, Cast, Concat
from django.utils import timezone
from django.utils.text import Truncator

from agents.models import Agent
from agents.runs.models import Run
from core.accounts.caller import Caller
from core.accounts.models import Owned, OwnedQuerySet, audited
from core.fields import NAME_LENGTH, validate_name
from core.jobs.schedules.subjects import forget_schedules
from evals.models.auditing import audited_on_suite
from evals.shapes import CaseShape

MAX_CONCURRENCY = 32


class SuiteQuerySet(OwnedQuerySet["Suite"]):
    def visible_to(self, caller: Caller) -> Self:
        return self.editable_by(caller)


class Suite(Owned):
    name = models.CharField(max_length=NAME_LENGTH, unique=True, validators=[validate_name])
    description = models.TextField(blank=True)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="suites")
    judge = models.ForeignKey(
        Agent,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="Scores each answer. With none, an answer is compared with its reference.",
    )
    live_tools = ArrayField(
        models.TextField(),
        default=list,
        blank=True,
        help_text="Tools that may write, and are really called all the same.",
    )
    concurrency = models.PositiveSmallIntegerField(
        default=8,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_CONCURRENCY)],
        help_text="How many cases run at once.",
    )
    max_cost_usd = models.DecimalField(
        "spending cap",
        max_digits=16,
        decimal_places=6,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text="In US dollars, for each run, judge included.",
    )
    dataset = models.TextField(
        blank=True, help_text="A Langfuse dataset, whose items are taken as cases before each run."
    )
    created_at = models.DateTimeField(default=timezone.now)

    objects = SuiteQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        triggers = [audited("suite"), forget_schedules("suite")]

    def __str__(self) -> str:
        return self.name


class WrittenCase(models.Model):
    """The columns of a `CaseShape`."""

    name = models.CharField(max_length=200, blank=True)
    input = models.JSONField()
    expected = models.JSONField(default=dict, blank=True)
    metadata = models.JSONField(default=dict, blank=True)
    external_id = models.TextField(blank=True, help_text="Of its item, in a followed dataset.")
    # By the database, so that an edit made with plain SQL changes it too.
    digest = models.GeneratedField(
        expression=MD5(
            Concat(Cast("input", models.TextField()), Cast("expected", models.TextField()))
        ),
        output_field=models.TextField(),
        db_persist=True,
    )

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name or Truncator(self.shape.lines[-1].text).chars(80)

    @cached_property
    def shape(self) -> CaseShape:
        return CaseShape.model_validate({key: getattr(self, key) for key in CaseShape.model_fields})


class CaseQuerySet(models.QuerySet["Case"]):
    def visible_to(self, caller: Caller) -> Self:
        return self.filter(suite__in=Suite.objects.visible_to(caller))


class Case(WrittenCase):
    suite = models.ForeignKey(Suite, models.CASCADE, related_name="cases")
    source_run = models.ForeignKey(
        Run,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The real run that it was made from.",
    )
    created_at = models.DateTimeField(default=timezone.now)

    objects = CaseQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        triggers = [
            audited_on_suite("cases_added", pgtrigger.Insert),
            audited_on_suite(
                "cases_edited", pgtrigger.Update, compared="name, input, expected, metadata"
            ),
            audited_on_suite("cases_deleted", pgtrigger.Delete),
        ]
