from datetime import datetime, timedelta
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from core.accounts.models import audited

MAX_DAYS = 36_500
DAYS: dict[str, Any] = {"validators": [MinValueValidator(1), MaxValueValidator(MAX_DAYS)]}
DAYS_OR_FOR_EVER: dict[str, Any] = {**DAYS, "null": True, "blank": True}


class Retention(models.Model):
    """How many days things are kept. There is one row, or none until an admin saves it."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    conversation_days = models.PositiveIntegerField(
        "conversations",
        help_text="Days after the last turn. Empty is for ever.",
        **DAYS_OR_FOR_EVER,
    )
    context_days = models.PositiveIntegerField(
        "run contexts", help_text="Days after the run ends. Empty is for ever.", **DAYS_OR_FOR_EVER
    )
    job_days = models.PositiveIntegerField(
        "jobs that succeeded", default=7, help_text="Days after the job ends.", **DAYS
    )
    failed_job_days = models.PositiveIntegerField(
        "failed and cancelled jobs", default=30, help_text="Days after the job ends.", **DAYS
    )

    class Meta:
        constraints = [models.CheckConstraint(name="one_retention", condition=models.Q(id=1))]
        triggers = [audited("retention", subject="'retention periods'")]

    def __str__(self) -> str:
        return "retention periods"

    @classmethod
    def current(cls) -> "Retention":
        return cls.objects.first() or cls()


def days_ago(days: int) -> datetime:
    return timezone.now() - timedelta(days=days)
