from typing import Any

from django.db.models import F
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.serializers import StrictSerializer
from core.api.views import ReadOnlyRows, Rows
from providers.tools.credentials import connecting, services
from providers.tools.credentials.models import Connection, Grant
from providers.tools.models import Server

_BY_SERVER = extend_schema(parameters=[OpenApiParameter("server", str, OpenApiParameter.PATH)])


def _optional_text(**options: Any) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, **options)


class OAuthSerializer(StrictSerializer):
    grant = serializers.ChoiceField(Grant.choices)
    authorization_server = _optional_text(help_text="Its issuer address, if not the one listed.")
    authorization_url = _optional_text(help_text="Where people sign in, if there is no metadata.")
    token_url = _optional_text(help_text="Where tokens are issued, if there is no metadata.")
    client_id = _optional_text(help_text="With none, a client is registered for each person.")
    client_secret = _optional_text(write_only=True, allow_null=True)
    has_client_secret = serializers.BooleanField(read_only=True)
    scopes = serializers.ListField(child=serializers.CharField(), required=False, max_length=100)


class ServerAuthSerializer(StrictSerializer):
    token = serializers.CharField(write_only=True, required=False, allow_null=True)
    has_token = serializers.BooleanField(read_only=True)
    headers = serializers.DictField(
        child=serializers.CharField(), write_only=True, required=False, allow_null=True
    )
    header_names = serializers.ListField(child=serializers.CharField(), read_only=True)
    oauth = OAuthSerializer(required=False, allow_null=True)
    identity_origins = serializers.ListField(
        child=serializers.CharField(), required=False, allow_null=True, max_length=20
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs:
            raise serializers.ValidationError("Give token, headers, oauth or identity_origins.")
        return attrs


class ServersWithAuth(Rows[Server]):
    @extend_schema(request=ServerAuthSerializer, responses={204: None})
    @action(detail=True, methods=["put"], url_path="auth")
    def set_auth(self, request: Request, name: str) -> Response:
        """Replaces each key that is given, and null removes it. No secret can be read back."""
        server = self.get_writable_object()
        services.set_authentication(self.caller, server, self.parsed(ServerAuthSerializer))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses=ServerAuthSerializer)
    @set_auth.mapping.get
    def get_auth(self, request: Request, name: str) -> Response:
        """How the server is signed in to, without the secrets."""
        described = services.describe_authentication(self.caller, self.get_object())
        return Response(ServerAuthSerializer(described).data)

    @extend_schema(request=None, responses={204: None})
    @set_auth.mapping.delete
    def delete_auth(self, request: Request, name: str) -> Response:
        """Removes all of it, and so disconnects everybody."""
        services.remove_authentication(self.caller, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


class ConnectionSerializer(StrictSerializer):
    server = serializers.CharField()
    status = serializers.CharField(help_text="connected, not_connected or needs_more_access.")
    connected_at = serializers.DateTimeField(allow_null=True, help_text="The last time.")


@extend_schema_view(retrieve=_BY_SERVER, destroy=_BY_SERVER)
class Connections(ReadOnlyRows[Connection]):
    """The servers that the caller has connected their own account to, or has been asked to."""

    queryset = Connection.objects.none()
    serializer_class = ConnectionSerializer
    lookup_field = "server"

    def get_queryset(self) -> Any:
        if getattr(self, "swagger_fake_view", False):  # the schema is written for no caller
            return super().get_queryset()
        return connecting.connections_of(self.caller).annotate(server=F("setup__server__name"))

    def destroy(self, request: Request, server: str) -> Response:
        """Deletes the tokens, and asks their issuer to revoke them."""
        connecting.disconnect(self.caller, server)
        return Response(status=status.HTTP_204_NO_CONTENT)
