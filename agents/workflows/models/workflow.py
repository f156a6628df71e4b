"""A workflow, and each version of its document."""

import json
from functools import cached_property
from typing import Any, Self

import pgtrigger
from django.db import models
from django.utils import timezone

from agents.workflows.document.graph import Graph, graph_of_stored
from core.accounts.caller import Caller
from core.accounts.models import Owned, OwnedQuerySet, User, audited
from core.fields import NAME_LENGTH, validate_name
from core.jobs.schedules.subjects import forget_schedules


class WorkflowQuerySet(OwnedQuerySet["Workflow"]):
    def visible_to(self, caller: Caller) -> Self:
        """Whoever sees a workflow may start it. Only its editors read its document."""
        if caller.is_admin:
            return self
        shared = models.Q(organization_id__in=caller.organization_ids)
        return self.filter(self.editors_include(caller) | shared)

    def with_version(self) -> Self:
        """Adds `version` and `updated_at`, those of the newest."""
        newest = WorkflowVersion.objects.filter(workflow=models.OuterRef("id")).order_by("-number")
        return self.annotate(
            version=models.Subquery(newest.values("number")[:1]),
            updated_at=models.Subquery(newest.values("created_at")[:1]),
        )


class Workflow(Owned):
    name = models.CharField(max_length=NAME_LENGTH, unique=True, validators=[validate_name])
    description = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = WorkflowQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        triggers = [audited("workflow"), forget_schedules("workflow")]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def latest(self) -> "WorkflowVersion":
        """The version that a new run takes."""
        return self.versions.latest("number")


class WorkflowVersionQuerySet(models.QuerySet["WorkflowVersion"]):
    def visible_to(self, caller: Caller) -> Self:
        return self.filter(workflow__in=Workflow.objects.editable_by(caller))


class WorkflowVersion(models.Model):
    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    # Text, because jsonb would reorder its keys.
    definition_json = models.TextField(help_text="Its `steps` and `output`.")
    source = models.TextField(help_text="The document as YAML, with its comments.")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = WorkflowVersionQuerySet.as_manager()

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(
                name="one_workflow_version_per_number", fields=["workflow", "number"]
            )
        ]
        triggers = [
            pgtrigger.ReadOnly(name="immutable", exclude=["author"]),
            audited(
                "workflow version",
                subject="(SELECT name FROM workflows_workflow WHERE id = changed.workflow_id)",
                ignored=["definition_json", "source"],
            ),
        ]

    def __str__(self) -> str:
        return f"{self.workflow.name}, version {self.number}"

    @property
    def definition(self) -> dict[str, Any]:
        return dict(json.loads(self.definition_json))

    @cached_property
    def graph(self) -> Graph:
        return graph_of_stored(self.definition_json)
