import json
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.accounts.models import Organization
from core.api.access import caller_of
from core.api.parsers import read_body
from core.api.serializers import HasSecretField, Reference, RowSerializer
from core.parsing import unicode_text
from providers.tools import discovery, listing, services
from providers.tools import serializers as shapes
from providers.tools.credentials.api import ServersWithAuth
from providers.tools.importing import import_servers
from providers.tools.models import Server


class ServerSerializer(RowSerializer[Server]):
    organizations = Reference(Organization, many=True, required=False)
    has_token = HasSecretField("token_ref")
    approve = serializers.ListField(child=serializers.CharField(), required=False)
    read_only = serializers.DictField(child=serializers.BooleanField(), required=False)  # type: ignore[assignment]

    class Meta:
        model = Server
        fields = [
            *("id", "name", "kind", "url", "enabled", "discovery", "organizations"),
            *("transport", "command", "base_url", "timeout_seconds", "approve", "read_only"),
            *("serves_agents", "emits_citations", "has_token", "created_at"),
        ]

    def to_representation(self, server: Server) -> dict[str, Any]:
        shown = super().to_representation(server)
        if caller_of(self.context["request"]).is_admin:
            return shown
        # Some hosted servers put a credential in the address itself.
        return {**shown, "url": "", "base_url": "", "command": "", "organizations": []}


class Servers(ServersWithAuth):
    """Tool servers. Admins manage them; authors see those that they may bind, with no address."""

    queryset = Server.objects.prefetch_related("organizations")
    serializer_class = ServerSerializer
    lookup_field = "name"
    filterset_fields = ["enabled"]
    search_fields = ["name"]
    save_row = services.save_server
    delete_row = services.delete_server

    @extend_schema(request=None, responses=shapes.ToolListSerializer)
    @action(detail=True, methods=["post"])
    def sync(self, request: Request, name: str) -> Response:
        """Asks the server which tools it offers."""
        tools = discovery.offered_tools(self.caller, self.get_object())
        return Response(shapes.ToolListSerializer({"tools": tools}).data)

    @extend_schema(responses=shapes.ListingSerializer)
    @action(detail=True)
    def tools(self, request: Request, name: str) -> Response:
        """The server's health and tools when it was last asked. This does not ask it."""
        server = self.get_object()
        last = listing.listing_of(server)
        shown = {
            "tools": discovery.shown_tools(server, last),
            "health": "unknown" if last is None else "failing" if last.problem else "ok",
            "problem": last.problem if last else "",
            "checked_at": last and last.checked_at,
            "listed_at": last and last.listed_at,
        }
        return Response(shapes.ListingSerializer(shown).data)

    @extend_schema(responses=shapes.ToolReviewSerializer)
    @action(detail=True)
    def review(self, request: Request, name: str) -> Response:
        """How a pinned server's last listing differs from what was accepted."""
        server = self.get_writable_object()
        last = listing.listing_of(server)
        shown = {"digest": last.digest if last else "", "changes": listing.changes_in(last, server)}
        return Response(shapes.ToolReviewSerializer(shown).data)

    @extend_schema(request=shapes.AcceptanceSerializer, responses=shapes.ToolReviewSerializer)
    @review.mapping.post
    def accept(self, request: Request, name: str) -> Response:
        """Accepts changes, and answers with those that still wait."""
        server, given = self.get_writable_object(), self.parsed(shapes.AcceptanceSerializer)
        discovery.accept_changes(self.caller, server, given["digest"], given.get("tools"))
        return self.review(request, name)

    @extend_schema(request=shapes.TrialRequestSerializer, responses=shapes.TrialSerializer)
    @action(detail=True, methods=["post"], url_path="try")
    def try_tool(self, request: Request, name: str) -> Response:
        """Really calls one tool."""
        server, given = self.get_writable_object(), self.parsed(shapes.TrialRequestSerializer)
        arguments = json.dumps(given["arguments"])
        trial = discovery.try_tool(self.caller, server, given["tool"], arguments)
        return Response(shapes.TrialSerializer(trial).data)

    @extend_schema(responses=shapes.EnvironmentSerializer)
    @action(detail=True)
    def env(self, request: Request, name: str) -> Response:
        """The names of a stdio server's sealed variables."""
        return Response({"names": list(services.environment_of(self.get_writable_object()))})

    @extend_schema(request=shapes.EnvironmentSerializer, responses={204: None})
    @env.mapping.put
    def set_env(self, request: Request, name: str) -> Response:
        """Replaces a stdio server's variables. Their values can never be read back."""
        server, given = self.get_writable_object(), self.parsed(shapes.EnvironmentSerializer)
        services.set_environment(self.caller, server, given["env"])
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(
        request={"application/json": {"type": "object"}},
        responses={201: shapes.ImportedServersSerializer},
    )
    @action(detail=False, methods=["post"], url_path="import")
    def import_json(self, request: Request) -> Response:
        """Adds every server of an `mcpServers` JSON, or none."""
        self.caller.require_admin("import servers")
        body = read_body(request.stream) if request.stream else b""
        imported = import_servers(self.caller, unicode_text(body))
        return Response(shapes.ImportedServersSerializer(imported).data, status.HTTP_201_CREATED)
