from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.serializers import StrictSerializer
from core.api.views import Rows
from providers.tools.credentials import services
from providers.tools.credentials.models import Grant
from providers.tools.models import Server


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
