from rest_framework import serializers

from agents.workflows.models.secret import MAX_ORIGINS, NamedSecret
from agents.workflows.secrets import services
from core.accounts.models import Organization
from core.api.serializers import HasSecretField, Reference, RowSerializer
from core.api.views import Rows


class SecretSerializer(RowSerializer[NamedSecret]):
    value = serializers.CharField(
        write_only=True,
        required=False,
        help_text="Never readable. Give it again with a new origin or header.",
    )
    origins = serializers.ListField(child=serializers.CharField(), max_length=MAX_ORIGINS)
    organizations = Reference(Organization, many=True, required=False)
    configured = HasSecretField("value_ref")

    class Meta:
        model = NamedSecret
        fields = [
            *("id", "name", "value", "origins", "header", "organizations"),
            *("configured", "created_at"),
        ]


class Secrets(Rows[NamedSecret]):
    """Credentials for the HTTP steps of workflows. Only admins see them."""

    queryset = NamedSecret.objects.prefetch_related("organizations")
    serializer_class = SecretSerializer
    lookup_field = "name"
    search_fields = ["name"]
    save_row = services.save_secret
    delete_row = services.delete_secret
