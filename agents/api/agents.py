from typing import Any

from django.db.models import Prefetch
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.context import ContextRoute
from agents.api.documents import DocumentRoutes
from agents.api.filters import AgentFilter
from agents.api.history import HistoryRoutes
from agents.api.rows import AgentRow, AgentSerializer, changes_from_row, in_row_terms
from agents.exporting import with_links
from agents.models import Agent, Prompt
from agents.services import delete_agent, save_agent
from agents.services.copies import duplicate_agent
from core.accounts.caller import Caller
from core.api.serializers import StrictSerializer
from core.errors import Invalid
from providers.models import ModelConfig


class DuplicateSerializer(StrictSerializer):
    name = serializers.CharField(required=False, help_text="Left out: NAME-copy.")


@extend_schema(request=AgentRow, responses=AgentRow)
@extend_schema_view(
    create=extend_schema(responses={201: AgentRow}), destroy=extend_schema(responses={204: None})
)
class Agents(ContextRoute, DocumentRoutes, HistoryRoutes):
    """Agents. What is read can be written back, and a key that is left out keeps its value."""

    for_agent_tokens = ("list", "retrieve")
    queryset = (
        Agent.objects.with_revision()
        .select_related("owner", "organization", "action_server", "state_namespace")
        .prefetch_related(
            # Joined as well, these would take the database longer to plan than to fetch.
            Prefetch("prompt", Prompt.objects.select_related("author")),
            Prefetch(
                "config",
                ModelConfig.objects.select_related("model__provider", "owner", "organization"),
            ),
            "summarizer",
        )
    )
    serializer_class = AgentSerializer
    lookup_field = "name"
    filterset_class = AgentFilter
    search_fields = ["name", "shown_summary"]
    require_writer = Caller.require_staff
    delete_row = delete_agent

    def all_rows(self) -> Any:
        agents = super().all_rows().with_editable(self.caller).as_shown_to(self.caller)
        return with_links(agents) if self.action == "list" else agents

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

    @extend_schema(request=DuplicateSerializer, responses={201: AgentRow})
    @action(detail=True, methods=["post"])
    def duplicate(self, request: Request, name: str) -> Response:
        """A private copy that the caller owns, with a prompt and a config of its own."""
        agent, asked = self.get_writable_object(), self.parsed(DuplicateSerializer)
        copy = duplicate_agent(self.caller, agent, asked.get("name"))
        return self.shown(copy, status.HTTP_201_CREATED)
