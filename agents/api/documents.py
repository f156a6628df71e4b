"""Agents as documents: one at a time, guarded by ETags, or many in one push."""

from dataclasses import asdict
from typing import Any, Literal

from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel, Field
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from agents.api.preconditions import IF_MATCH, agent_as_read, expected_tags
from agents.api.rows import AgentRow
from agents.document import AgentChanges, AgentDocument, Keys
from agents.exporting import document_of
from agents.models import Agent
from agents.schemas import parse_document
from agents.services import save_agent
from agents.services.conflicts import Difference, State, only_if_unchanged
from agents.services.pushes import push_documents
from core.api.access import caller_of
from core.api.documents import DOCUMENT_PARSERS, DOCUMENT_RENDERERS
from core.api.views import Rows
from core.errors import Invalid
from core.parsing import parse_as
from core.writes import configuring
from providers.messages import Json

MAX_DOCUMENTS = 500


class DocumentRoutes(Rows[Agent]):
    """The part of `/agents` that reads and writes documents, and gives editors ETags."""

    def retrieve(self, request: Request, *args: Any, **lookup: Any) -> Response:
        return self._tagged(self.get_object(), status.HTTP_200_OK)

    def shown(self, row: Agent, status: int = status.HTTP_200_OK) -> Response:
        return self._tagged(self.all_rows().get(pk=row.pk), status)

    @extend_schema(parameters=[IF_MATCH])
    def update(self, request: Request, partial: bool = False, **lookup: str) -> Response:
        with agent_as_read(self) as agent:
            self.write(agent, partial=partial)
        return self.shown(agent)

    @extend_schema(parameters=[IF_MATCH])
    def partial_update(self, request: Request, **lookup: str) -> Response:
        return self.update(request, partial=True)

    @extend_schema(parameters=[IF_MATCH])
    def destroy(self, request: Request, **lookup: str) -> Response:
        with configuring(self.caller):
            with agent_as_read(self):
                pass  # afterwards there would be nothing to compare
            return super().destroy(request, **lookup)

    @extend_schema(responses=AgentDocument)
    @action(detail=True, parser_classes=DOCUMENT_PARSERS, renderer_classes=DOCUMENT_RENDERERS)
    def document(self, request: Request, name: str) -> Response:
        """The agent as one document, with no ids and no secrets in it."""
        agent = self.get_writable_object()
        return Response(document_of(agent), headers={"ETag": f'"{State.of(agent).document_tag}"'})

    @extend_schema(
        request=AgentDocument, responses={200: AgentRow, 201: AgentRow}, parameters=[IF_MATCH]
    )
    @document.mapping.put
    def put_document(self, request: Request, name: str) -> Response:
        """Creates or changes the agent. A key that is left out keeps its value."""
        written = self.body
        value = written.parse()
        with written.naming_lines(), configuring(self.caller):
            stored = self.get_queryset().filter(name=name).first()
            (stored or Agent()).require_editor(self.caller)
            keys: Json = {"name": name} | parse_document(value).given()
            if keys["name"] != name:
                raise Invalid(f"It is “{keys['name']}”, but the URL says “{name}”.", field="name")
            with only_if_unchanged(stored, expected_tags(request)):
                agent = save_agent(self.caller, stored, AgentChanges(**keys))
        return self.shown(agent, status.HTTP_200_OK if stored else status.HTTP_201_CREATED)

    def _tagged(self, agent: Any, status: int) -> Response:
        headers = {"ETag": f'"{State.of(agent).row_tag}"'} if agent.editable else {}
        return Response(self.get_serializer(agent).data, status=status, headers=headers)


class Push(Keys):
    documents: list[Json] = Field(max_length=MAX_DOCUMENTS, description="Each with its `name`.")
    bases: dict[str, str] = Field({}, description="By name, the ETag that each was pulled at.")
    force: bool = Field(False, description="Overwrite edits that were made outside a push.")
    dry_run: bool = Field(False, description="Answer as usual, and save nothing.")


class PushedAgent(BaseModel):
    name: str
    outcome: Literal["created", "changed", "unchanged"]
    differences: list[Difference]


class PushResults(BaseModel):
    results: list[PushedAgent]


class AgentPushes(APIView):
    metadata_class = None

    @extend_schema(
        request=Push,
        responses=PushResults,
        parameters=[OpenApiParameter("reason", description="Why, for the agents' history.")],
    )
    def post(self, request: Request) -> Response:
        """Saves several documents, all or none, as one revision each."""
        caller = caller_of(request)
        caller.require_staff("push agents")
        push = parse_as(Push, request.data)
        pushed = push_documents(
            caller,
            push.documents,
            {name: tag.removeprefix("W/").strip('"') for name, tag in push.bases.items()},
            force=push.force,
            dry_run=push.dry_run,
            reason=request.query_params.get("reason", ""),
        )
        return Response({"results": [asdict(each) for each in pushed]})
