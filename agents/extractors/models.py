import json
from typing import Any, Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from agents.runs.models import Run
from core.accounts.caller import Caller
from core.fields import one_of
from knowledge.models import Version, reach_of


class ExtractionStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"  # its run has stopped for an approval, and no job has it any more
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    SKIPPED = "skipped"  # there was no extractor that could be used


UNFINISHED = [ExtractionStatus.QUEUED, ExtractionStatus.RUNNING]
RETRYABLE = [ExtractionStatus.FAILED, ExtractionStatus.SKIPPED]


class ExtractionQuerySet(models.QuerySet["Extraction"]):
    def visible_to(self, caller: Caller) -> Self:
        """Whoever sees a document sees what was extracted from the version that it serves."""
        if not caller.is_staff:
            return self.none()
        readable = reach_of(caller).as_filter("version__document__scope")
        return self.filter(readable, version__retired_at=None)

    def with_document(self) -> Self:
        return self.select_related("version__document").defer("version__text")


class Extraction(models.Model):
    """What an extractor made of one version of a document, or why it made nothing."""

    version = models.OneToOneField(Version, models.CASCADE, related_name="+")
    origin = models.TextField()
    doctype = models.TextField()
    status = models.TextField(choices=ExtractionStatus, default=ExtractionStatus.QUEUED)
    error = models.JSONField(null=True, blank=True)

    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    agent_name = models.TextField("agent", blank=True)
    revision = models.PositiveIntegerField(null=True)
    # Text, because jsonb would reorder its keys.
    output_json = models.TextField(blank=True)
    columns = ArrayField(
        models.TextField(),
        default=list,
        help_text="The contract's keys and the output's, so that an export need not read it twice.",
    )

    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    objects = ExtractionQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        constraints = [one_of("status", ExtractionStatus)]
        indexes = [
            models.Index(fields=["agent_name", "id"], name="extractions_by_agent"),
            models.Index(
                fields=["id"],
                name="waiting_extractions",
                condition=models.Q(status=ExtractionStatus.WAITING),
            ),
        ]

    def __str__(self) -> str:
        return self.version.document.source

    @property
    def output(self) -> dict[str, Any] | None:
        return json.loads(self.output_json) if self.output_json else None

    @property
    def is_unfinished(self) -> bool:
        return self.status in UNFINISHED

    @property
    def can_retry(self) -> bool:
        return self.status in RETRYABLE
