"""The push that holds workflows. It is here because it holds agents and suites as well."""

from dataclasses import asdict

from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from agents.api.documents import MAX_DOCUMENTS
from agents.workflows.pushes import PushedWorkflow, pushing_workflows
from core.api.access import caller_of
from core.parsing import parse_as
from evals.documents.api import SuitePush, SuitePushResults, bare_tags, push_with_agents
from providers.messages import Json


class WorkflowPush(SuitePush):
    suites: list[Json] = Field([], max_length=MAX_DOCUMENTS)
    workflows: list[Json] = Field(max_length=MAX_DOCUMENTS, description="Each with its `name`.")
    workflow_bases: dict[str, str] = Field({}, description="By name, the ETag of each as pulled.")


class WorkflowPushResults(SuitePushResults):
    workflows: list[PushedWorkflow]


class WorkflowPushes(APIView):
    metadata_class = None

    @extend_schema(
        request=WorkflowPush,
        responses=WorkflowPushResults,
        parameters=[OpenApiParameter("reason", description="Why, for their history.")],
    )
    def post(self, request: Request) -> Response:
        """Saves workflows together with agents and suites, all or none."""
        caller = caller_of(request)
        caller.require_staff("push workflows")
        push = parse_as(WorkflowPush, request.data)
        bases = bare_tags(push.workflow_bases)
        reason = request.query_params.get("reason", "")
        with pushing_workflows(
            caller, push.workflows, bases, reason=reason, force=push.force, dry_run=push.dry_run
        ) as workflows:
            others = push_with_agents(caller, push)
        return Response(others | {"workflows": [*map(asdict, workflows)]})
