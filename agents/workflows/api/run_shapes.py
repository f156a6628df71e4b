"""How runs, their steps and their attempts look in the API."""

from typing import Any
from uuid import UUID

from django.urls import reverse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from agents.runs.serializers import UsageSerializer
from agents.workflows.models.run import Attempt, StepRun, WorkflowRun
from core.api.schema import ProblemSerializer
from core.api.serializers import RowSerializer, StrictSerializer
from providers.calls import Usage


class ArtifactSerializer(StrictSerializer):
    checksum = serializers.CharField(help_text="SHA-256.")
    size_bytes = serializers.IntegerField()
    url = serializers.CharField(help_text="The path that gives the result, as JSON.")


class HasResultSerializer(StrictSerializer):
    result = serializers.JSONField(
        source="inline_result", allow_null=True, help_text="Null if it is an artifact."
    )
    artifact = serializers.SerializerMethodField(help_text="A result of over 64 KB.")
    error = ProblemSerializer(allow_null=True)

    @extend_schema_field(ArtifactSerializer(allow_null=True))
    def get_artifact(self, row: WorkflowRun | StepRun) -> dict[str, Any] | None:
        if row.artifact is None:
            return None
        run_id: UUID = row.run_id if isinstance(row, StepRun) else row.id
        url = reverse("workflowrun-artifact", args=[run_id, row.artifact_id])
        return {"checksum": row.artifact_id, "size_bytes": row.artifact.size_bytes, "url": url}


_OF_A_STEP = ["status", "input", "result", "artifact", "error", "attempts"]
_TIMES = ["started_at", "finished_at"]


class WorkflowItemSerializer(HasResultSerializer, RowSerializer[StepRun]):
    item = serializers.JSONField(allow_null=True)

    class Meta:
        model = StepRun
        fields = ["index", "item", *_OF_A_STEP, *_TIMES]


class WorkflowStepRunSerializer(HasResultSerializer, RowSerializer[StepRun]):
    usage = serializers.SerializerMethodField(help_text="Of all its attempts and items.")

    class Meta:
        model = StepRun
        fields = [
            *(*_OF_A_STEP, "skipped_because", "item_count", "items_succeeded", "items_failed"),
            *("usage", *_TIMES),
        ]

    @extend_schema_field(UsageSerializer)
    def get_usage(self, row: StepRun) -> Any:
        return UsageSerializer(self.context["usage"].get(row.name, Usage())).data


class WorkflowRunSummarySerializer(RowSerializer[WorkflowRun]):
    workflow = serializers.CharField(source="workflow.name")
    version = serializers.IntegerField(source="version.number")
    user = serializers.CharField(source="user.username", help_text="Whom it acts as.")
    parent_run = serializers.UUIDField(
        source="parent.run_id", allow_null=True, help_text="The run whose step began this one."
    )

    class Meta:
        model = WorkflowRun
        fields = [
            *("id", "workflow", "version", "status", "user", "started_by", "parent_run"),
            *("is_private", *_TIMES),
        ]


class WorkflowRunSerializer(HasResultSerializer, WorkflowRunSummarySerializer):
    input = serializers.JSONField(allow_null=True)
    steps = serializers.SerializerMethodField(help_text="By id, in the document's order.")
    usage = UsageSerializer()
    can_cancel = serializers.BooleanField()
    can_retry = serializers.BooleanField()

    class Meta:
        model = WorkflowRun
        fields = [
            *WorkflowRunSummarySerializer.Meta.fields,
            *("input", "result", "artifact", "error", "steps", "usage", "can_cancel", "can_retry"),
        ]

    @extend_schema_field(serializers.DictField(child=WorkflowStepRunSerializer()))
    def get_steps(self, run: WorkflowRun) -> dict[str, Any]:
        usage = Attempt.objects.filter(run_id=run.id).usage_by_step()
        step = WorkflowStepRunSerializer(context={"usage": usage})
        rows = run.steps.select_related("artifact")
        return {row.name: step.to_representation(row) for row in rows}


class WorkflowAttemptSerializer(RowSerializer[Attempt]):
    run = serializers.UUIDField(source="run_id", help_text="It may have been pruned.")
    workflow = serializers.CharField(source="workflow_name")
    error = ProblemSerializer(allow_null=True)
    usage = UsageSerializer()

    class Meta:
        model = Attempt
        fields = [
            *("id", "run", "workflow", "step", "index", "kind", "number"),
            *("status", "error", "started", "usage", *_TIMES),
        ]
