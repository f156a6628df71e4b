from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.accounts.models import Organization
from core.api.access import caller_of
from core.api.serializers import HasSecretField, Reference, RowSerializer, StrictSerializer
from providers.tools import discovery, services
from providers.tools.credentials.api import ServersWithAuth
from providers.tools.models import Server


class ServerSerializer(RowSerializer[Server]):
    organizations = Reference(Organization, many=True, required=False)
    has_token = HasSecretField("token_ref")

    class Meta:
        model = Server
        fields = [
            *("id", "name", "kind", "url", "enabled", "discovery", "organizations"),
            *("emits_citations", "has_token", "created_at"),
        ]

    def to_representation(self, server: Server) -> dict[str, Any]:
        shown = super().to_representation(server)
        if caller_of(self.context["request"]).is_admin:
            return shown
        # Some hosted servers put a credential in the address itself.
        return {**shown, "url": "", "organizations": []}


class ToolSerializer(StrictSerializer):
    name = serializers.CharField()
    description = serializers.CharField()
    input_schema = serializers.DictField()
    read_only = serializers.BooleanField()  # type: ignore[assignment]


class ToolListSerializer(StrictSerializer):
    tools = ToolSerializer(many=True)


class Servers(ServersWithAuth):
    """Tool servers. Admins manage them; authors see those that they may bind, with no address."""

    queryset = Server.objects.prefetch_related("organizations")
    serializer_class = ServerSerializer
    lookup_field = "name"
    filterset_fields = ["enabled"]
    search_fields = ["name"]
    save_row = services.save_server
    delete_row = services.delete_server

    @extend_schema(request=None, responses=ToolListSerializer)
    @action(detail=True, methods=["post"])
    def sync(self, request: Request, name: str) -> Response:
        """Asks the server which tools it offers."""
        tools = discovery.offered_tools(self.caller, self.get_object())
        return Response(ToolListSerializer({"tools": tools}).data)
