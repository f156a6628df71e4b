from dataclasses import asdict

from django.db import transaction
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from agents.api.documents import MAX_DOCUMENTS, Push, PushResults
from agents.services.pushes import push_documents
from core.accounts.caller import Caller
from core.api.access import caller_of
from core.api.views import ReadOnlyRows
from core.parsing import parse_as
from core.writes import configuring
from evals.documents.document import SuiteDocument, document_of, tag_of
from evals.documents.pushes import PushedSuite, push_suites
from evals.models import Suite
from providers.messages import Json


class SuitePush(Push):
    documents: list[Json] = Field([], max_length=MAX_DOCUMENTS, description="Agents, saved first.")
    suites: list[Json] = Field(max_length=MAX_DOCUMENTS)
    suite_bases: dict[str, str] = Field({}, description="By name, the ETag of each as pulled.")


class SuitePushResults(PushResults):
    suites: list[PushedSuite]


class SuiteDocuments(ReadOnlyRows[Suite]):
    queryset = Suite.objects.select_related("agent", "judge", "organization")
    lookup_field = "name"

    @extend_schema(responses=SuiteDocument)
    def document(self, request: Request, name: str) -> Response:
        """The suite's settings and cases as one document, with no ids in it."""
        document = document_of(suite := self.get_object())
        return Response(document, headers={"ETag": f'"{tag_of(suite, document)}"'})


class SuitePushes(APIView):
    metadata_class = None

    @extend_schema(
        request=SuitePush,
        responses=SuitePushResults,
        parameters=[OpenApiParameter("reason", description="Why, for the agents' history.")],
    )
    def post(self, request: Request) -> Response:
        """Saves suites together with agents, all or none."""
        caller = caller_of(request)
        caller.require_staff("push suites")
        push = parse_as(SuitePush, request.data)
        with configuring(caller, request.query_params.get("reason", "")):
            results = push_with_agents(caller, push)
            transaction.set_rollback(push.dry_run)
        return Response(results)


def push_with_agents(caller: Caller, push: SuitePush) -> Json:
    agents = push_documents(caller, push.documents, bare_tags(push.bases), force=push.force)
    suites = push_suites(caller, push.suites, bare_tags(push.suite_bases), force=push.force)
    return {"results": [*map(asdict, agents)], "suites": [*map(asdict, suites)]}


def bare_tags(tags: dict[str, str]) -> dict[str, str]:
    return {name: tag.removeprefix("W/").strip('"') for name, tag in tags.items()}
