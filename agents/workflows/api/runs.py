from typing import Any

import django_filters
from django.http import HttpResponse
from django.urls import path, reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from agents.workflows.api import run_shapes as shapes
from agents.workflows.engine.control import cancel_run, retry_run
from agents.workflows.engine.reading import download_artifact, note_reading
from agents.workflows.engine.starting import start_run
from agents.workflows.models import Attempt, Workflow, WorkflowRun
from core.api.schema import IDEMPOTENCY_KEY
from core.api.serializers import StrictSerializer
from core.api.views import ReadOnlyRows
from core.errors import NotFound


class WorkflowStartSerializer(StrictSerializer):
    input = serializers.JSONField(
        required=False, allow_null=True, help_text="What templates read as `run`."
    )


class RunFilter(django_filters.FilterSet):
    workflow = django_filters.CharFilter("workflow__name")

    class Meta:
        model = WorkflowRun
        fields = ["status"]


class RunRows(ReadOnlyRows[WorkflowRun]):
    queryset = WorkflowRun.objects.select_related(
        "workflow", "version", "user", "parent", "artifact"
    ).defer("input_json", "version__source", "version__definition_json")
    filterset_class = RunFilter

    def get_serializer_class(self) -> Any:
        is_list = self.action == "list"
        return shapes.WorkflowRunSummarySerializer if is_list else shapes.WorkflowRunSerializer


class RunsOfWorkflow(RunRows):
    """A workflow's runs, newest first."""

    def workflow(self) -> Workflow:
        name = self.kwargs["name"]
        if workflow := Workflow.objects.visible_to(self.caller).filter(name=name).first():
            return workflow
        raise NotFound(f"There is no workflow “{name}”.")

    def filter_queryset(self, queryset: Any) -> Any:
        return super().filter_queryset(queryset.filter(workflow=self.workflow()))

    @extend_schema(
        request=WorkflowStartSerializer,
        responses={202: shapes.WorkflowRunSerializer},
        parameters=[IDEMPOTENCY_KEY],
    )
    def create(self, request: Request, name: str) -> Response:
        """Starts a run of the newest version. Poll it at /workflow-runs/{id}."""
        workflow, given = self.workflow(), self.parsed(WorkflowStartSerializer).get("input")
        key = request.headers.get("Idempotency-Key", "")
        run = start_run(self.caller, workflow, {} if given is None else given, idempotency_key=key)
        response = self.shown(run, status.HTTP_202_ACCEPTED)
        response["Location"] = reverse("workflowrun-detail", args=[run.id])
        return response


class WorkflowRuns(RunRows):
    """A run is read by whom it acts as, its workflow's editors and admins. Newest first."""

    lookup_field = "id"

    def retrieve(self, request: Request, *args: Any, **lookup: Any) -> Response:
        run = self.get_object()
        note_reading(self.caller, run)
        return Response(self.get_serializer(run).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, id: str) -> Response:
        """Ends it at once, with the agent runs, approvals and workflows that it began."""
        run = self.get_object()
        cancel_run(self.caller, run)
        return self.shown(run)

    @extend_schema(request=None, responses={202: shapes.WorkflowRunSerializer})
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, id: str) -> Response:
        """Goes on from the steps that failed or were cancelled. Those that succeeded stay."""
        run = self.get_object()
        retry_run(self.caller, run)
        return self.shown(run, status.HTTP_202_ACCEPTED)

    @extend_schema(responses=shapes.WorkflowItemSerializer(many=True), filters=False)
    @action(detail=True, url_path=r"steps/(?P<step>[^/\x00]+)/items")
    def items(self, request: Request, id: str, step: str) -> Response:
        """Those of a step with `for_each`, in the list's order."""
        run = self.get_object()
        if (whole := run.steps.filter(name=step).first()) is None:
            raise NotFound(f"This run has no step “{step}”.")
        note_reading(self.caller, run)
        return self.page_of(whole.items.select_related("artifact"), shapes.WorkflowItemSerializer)

    @extend_schema(responses={200: OpenApiTypes.ANY})
    @action(detail=True, url_path=r"artifacts/(?P<checksum>[^/\x00]+)")
    def artifact(self, request: Request, id: str, checksum: str) -> HttpResponse:
        """A result of over 64 KB, as a JSON file."""
        return download_artifact(self.caller, self.get_object(), checksum)


class AttemptFilter(django_filters.FilterSet):
    workflow = django_filters.CharFilter("workflow_name")
    run = django_filters.UUIDFilter("run_id")

    class Meta:
        model = Attempt
        fields = ["step", "status"]


class WorkflowAttempts(ReadOnlyRows[Attempt]):
    """Each attempt at a step, with its usage, newest first. They outlive their runs."""

    queryset = Attempt.objects.order_by("-id")
    serializer_class = shapes.WorkflowAttemptSerializer
    filterset_class = AttemptFilter


router = SimpleRouter(trailing_slash=False)
router.register("workflow-runs", WorkflowRuns)

urlpatterns = [
    *router.urls,
    path("workflow-attempts", WorkflowAttempts.as_view({"get": "list"})),
    path("workflows/<str:name>/runs", RunsOfWorkflow.as_view({"get": "list", "post": "create"})),
]
