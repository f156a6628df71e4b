from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.workflows.models.webhook import Webhook
from agents.workflows.models.workflow import Workflow
from agents.workflows.webhooks import services
from agents.workflows.webhooks.receiving import receive
from core.accounts.caller import Caller
from core.api.parsers import read_body
from core.api.serializers import Reference, RowSerializer
from core.api.views import Rows


class WorkflowWebhookSerializer(RowSerializer[Webhook]):
    workflow = Reference(Workflow)
    owner = serializers.CharField(read_only=True, help_text="Its runs act as this person.")
    url = serializers.SerializerMethodField(help_text="Where the other system posts.")
    secret = serializers.CharField(
        source="new_secret",
        read_only=True,
        allow_null=True,
        help_text="Shown once, when it is new.",
    )

    class Meta:
        model = Webhook
        fields = ["id", "name", "workflow", "enabled", "owner", "url", "secret", "created_at"]

    def get_url(self, webhook: Webhook) -> str:
        return str(self.context["request"].build_absolute_uri(webhook.path))


class WebhookReceiptSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(help_text="Of the workflow run.")


class Webhooks(Rows[Webhook]):
    """Addresses at which other systems start workflows. You see your own."""

    queryset = Webhook.objects.select_related("workflow", "owner")
    serializer_class = WorkflowWebhookSerializer
    lookup_field = "name"
    search_fields = ["name", "workflow__name"]
    require_writer = Caller.require_staff
    save_row = services.save_webhook
    delete_row = services.delete_webhook

    def shown(self, row: Webhook, status: int = status.HTTP_200_OK) -> Response:
        """This very copy, since no other has the new secret."""
        return Response(self.get_serializer(row).data, status=status)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def secret(self, request: Request, name: str) -> Response:
        """Replaces its secret, and shows the new one once."""
        webhook = self.get_object()
        services.replace_secret(self.caller, webhook)
        return self.shown(webhook)

    @extend_schema(request=OpenApiTypes.OBJECT, responses={202: WebhookReceiptSerializer})
    @action(detail=True, methods=["post"], authentication_classes=[], permission_classes=[])
    def runs(self, request: Request, name: str) -> Response:
        """Starts the workflow, with the body as its input. It takes the secret, not a token."""
        run = receive(name, request.headers, read_body(request._request))  # type: ignore[arg-type]
        return Response({"id": run.id}, status=status.HTTP_202_ACCEPTED)
