from typing import Any

import django_filters
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.rows import AgentRow, AgentSerializer, changes_from_row, in_row_terms
from agents.document import AgentChanges, AgentDocument, document_of
from agents.models import Agent, Revision
from agents.services import delete_agent, save_agent
from core.accounts.caller import Caller
from core.api.parsers import YAML_PARSERS, JsonParser
from core.api.serializers import RowSerializer
from core.api.views import Rows
from core.errors import Invalid
from core.parsing import parse_as
from core.writes import configuring


class RevisionSerializer(RowSerializer[Revision]):
    author = serializers.SerializerMethodField(help_text="Null for an edit made with plain SQL.")

    class Meta:
        model = Revision
        fields = ["number", "created_at", "author", "reason", "through", "spec"]

    def get_author(self, revision: Revision) -> str | None:
        return revision.author or None


class AgentFilter(django_filters.FilterSet):
    tag = django_filters.CharFilter(method="having_tag")

    class Meta:
        model = Agent
        fields = ["enabled", "visibility", "audience", "category"]

    def having_tag(self, agents: Any, name: str, tag: str) -> Any:
        return agents.filter(tags__contains=[tag])


@extend_schema(request=AgentRow, responses=AgentRow)
@extend_schema_view(
    create=extend_schema(responses={201: AgentRow}), destroy=extend_schema(responses={204: None})
)
class Agents(Rows[Agent]):
    """Agents. What is read can be written back, and a key that is left out keeps its value."""

    queryset = (
        Agent.objects.with_revision()
        .select_related("owner", "organization", "prompt__author", "config__model__provider")
        .select_related("config__owner", "config__organization", "action_server")
        .prefetch_related(
            "tool_bindings__server", "skill_links__skill", "sub_agent_links__sub_agent"
        )
    )
    serializer_class = AgentSerializer
    lookup_field = "name"
    filterset_class = AgentFilter
    search_fields = ["name", "summary"]
    require_writer = Caller.require_staff
    delete_row = delete_agent

    def all_rows(self) -> Any:
        return super().all_rows().with_editable(self.caller)

    def get_writable_object(self) -> Agent:
        agent = self.get_object()
        agent.require_editor(self.caller)
        return agent

    def write(self, row: Agent, *, partial: bool) -> Agent:
        changes = changes_from_row(self.caller, self.body)
        try:
            return save_agent(self.caller, row if row.pk else None, changes)
        except Invalid as error:
            raise in_row_terms(error) from error

    @extend_schema(responses=AgentDocument)
    @action(detail=True, parser_classes=[JsonParser, *YAML_PARSERS])
    def document(self, request: Request, name: str) -> Response:
        """The agent as one document, with no ids in it."""
        return Response(document_of(self.get_writable_object()))

    @extend_schema(request=AgentDocument, responses={200: AgentRow, 201: AgentRow})
    @document.mapping.put
    def put_document(self, request: Request, name: str) -> Response:
        """Creates or changes the agent. A key that is left out keeps its value."""
        body = self.body
        with configuring(self.caller):
            stored = self.get_queryset().filter(name=name).first()
            (stored or Agent()).require_editor(self.caller)
            keys: dict[str, Any] = {"name": name} | parse_as(AgentDocument, body).given()
            if keys["name"] != name:
                raise Invalid(f"It is “{keys['name']}”, but the URL says “{name}”.", field="name")
            agent = save_agent(self.caller, stored, AgentChanges(**keys))
        return self.shown(agent, status.HTTP_200_OK if stored else status.HTTP_201_CREATED)

    @extend_schema(responses=RevisionSerializer(many=True), filters=False)
    @action(detail=True)
    def revisions(self, request: Request, name: str) -> Response:
        """Every definition that the agent has had, newest first."""
        return self.page_of(self.get_writable_object().revisions.all(), RevisionSerializer)
