from dataclasses import asdict

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.serializers import HasSecretField, RowSerializer, StrictSerializer
from core.api.views import Rows
from core.tracing import services
from core.tracing.models import Backend


class TraceBackendSerializer(RowSerializer[Backend]):
    configured = HasSecretField("key_ref")
    has_datasets = serializers.BooleanField(read_only=True)
    status = serializers.CharField(read_only=True, help_text="untried, working, failing or off.")
    error = serializers.CharField(read_only=True, help_text="Why it is failing.")

    class Meta:
        model = Backend
        fields = [
            *("id", "name", "kind", "url", "key_header", "public_key", "space_id", "project"),
            *("enabled", "send_content", "send_logs", "configured"),
            *("has_datasets", "share_datasets"),
            *("status", "error", "tried_at", "created_at"),
        ]


class BackendKeySerializer(StrictSerializer):
    api_key = serializers.CharField(write_only=True)


class BackendVerdictSerializer(StrictSerializer):
    ok = serializers.BooleanField()
    message = serializers.CharField()


class TraceBackends(Rows[Backend]):
    """Where traces are sent. Only admins see them."""

    queryset = Backend.objects.all()
    serializer_class = TraceBackendSerializer
    lookup_field = "name"
    search_fields = ["name"]
    save_row = services.save_backend
    delete_row = services.delete_backend

    @extend_schema(request=BackendKeySerializer, responses={204: None})
    @action(detail=True, methods=["put"])
    def key(self, request: Request, name: str) -> Response:
        """Saves the backend's key. It can never be read back."""
        backend = self.get_writable_object()
        services.set_backend_key(self.caller, backend, self.parsed(BackendKeySerializer)["api_key"])
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None, responses={204: None})
    @key.mapping.delete
    def delete_key(self, request: Request, name: str) -> Response:
        """Removes the backend's key."""
        services.set_backend_key(self.caller, self.get_object(), None)
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None, responses=BackendVerdictSerializer)
    @action(detail=True, methods=["post"])
    def test(self, request: Request, name: str) -> Response:
        """Sends one span, and says what happened."""
        return Response(asdict(services.try_backend(self.caller, self.get_object())))
