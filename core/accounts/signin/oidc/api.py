from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.accounts.models import Organization
from core.accounts.signin.addresses import public_url
from core.accounts.signin.models import GroupMapping, IdentityProvider
from core.accounts.signin.oidc import services
from core.api.serializers import HasSecretField, Reference, RowSerializer, StrictSerializer
from core.api.views import Rows


class IdentityProviderSerializer(RowSerializer[IdentityProvider]):
    configured = HasSecretField("secret_ref")
    redirect_uri = serializers.SerializerMethodField(help_text="Register this at the provider.")

    class Meta:
        model = IdentityProvider
        fields = [
            *("id", "name", "label", "issuer", "client_id", "configured", "redirect_uri", "scopes"),
            *("groups_claim", "require_group", "match_by_email", "enabled", "created_at"),
        ]

    def get_redirect_uri(self, provider: IdentityProvider) -> str:
        return public_url(self.context["request"], provider.callback_path)


class ClientSecretSerializer(StrictSerializer):
    client_secret = serializers.CharField(write_only=True)


class IdentityProviders(Rows[IdentityProvider]):
    """OpenID Connect providers that people may sign in with. Only admins see them."""

    queryset = IdentityProvider.objects.all()
    serializer_class = IdentityProviderSerializer
    lookup_field = "name"
    search_fields = ["name"]
    save_row = services.save
    delete_row = services.delete

    @extend_schema(request=ClientSecretSerializer, responses={204: None})
    @action(detail=True, methods=["put"])
    def secret(self, request: Request, name: str) -> Response:
        """Saves the client secret. It can never be read back."""
        provider = self.get_writable_object()
        secret = self.parsed(ClientSecretSerializer)["client_secret"]
        services.set_client_secret(self.caller, provider, secret)
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None, responses={204: None})
    @secret.mapping.delete
    def delete_secret(self, request: Request, name: str) -> Response:
        """Removes the client secret."""
        services.set_client_secret(self.caller, self.get_object(), None)
        return Response(status=status.HTTP_204_NO_CONTENT)


class GroupMappingSerializer(RowSerializer[GroupMapping]):
    provider = Reference(IdentityProvider)
    organization = Reference(Organization, required=False, allow_null=True)

    class Meta:
        model = GroupMapping
        fields = ["id", "provider", "group", "organization", "role", "created_at"]


class GroupMappings(Rows[GroupMapping]):
    """What being in a provider's group gives here. Only admins see them."""

    queryset = GroupMapping.objects.select_related("provider", "organization")
    serializer_class = GroupMappingSerializer
    search_fields = ["group"]
    save_row = services.save
    delete_row = services.delete
