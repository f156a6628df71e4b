from io import BytesIO
from typing import Any

from django.core.exceptions import ValidationError
from django.http import FileResponse
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.runs.attachments import services
from agents.runs.attachments.uploads import checked
from agents.runs.models import Attachment, Conversation
from core.api.multipart import UploadParser
from core.api.negotiation import WhateverIsAccepted
from core.api.schema import ProblemSerializer
from core.api.serializers import RowSerializer, StrictSerializer
from core.api.views import ReadOnlyRows
from core.errors import Invalid, NotFound
from knowledge.downloads import original_response


class AttachmentSerializer(RowSerializer[Attachment]):
    kind = serializers.CharField(help_text="`file` or `image`.")
    status = serializers.CharField(help_text="queued, indexing, ready or failed.")
    error = ProblemSerializer(source="version.error", default=None, allow_null=True)
    warnings = ProblemSerializer(source="version.warnings", default=list, many=True)

    class Meta:
        model = Attachment
        fields = [
            *("id", "name", "kind", "size_bytes", "message", "document"),
            *("status", "error", "warnings", "created_at"),
        ]


class AttachSerializer(StrictSerializer):
    file = serializers.FileField(allow_empty_file=True)


class Attachments(ReadOnlyRows[Attachment]):
    """The files and images of one of the caller's own conversations, oldest first."""

    queryset = Attachment.objects.with_status()
    serializer_class = AttachmentSerializer
    parser_classes = [UploadParser]
    lookup_field = "id"
    for_agent_tokens = True
    filter_backends = []

    def all_rows(self) -> Any:
        return super().all_rows().filter(conversation=self._conversation())

    @extend_schema(request=AttachSerializer, responses={202: AttachmentSerializer})
    def create(self, request: Request, conversation_id: str) -> Response:
        """Attaches a file or an image, which goes with the conversation's next message."""
        conversation = self._conversation()
        file = self.parsed(AttachSerializer)["file"]
        if len(request.FILES.getlist("file")) > 1:
            raise Invalid("Send one file in each request.", field="file")
        attachment = services.attach(self.caller, conversation, checked(file))
        return self.shown(attachment, status.HTTP_202_ACCEPTED)

    def destroy(self, request: Request, **lookup: str) -> Response:
        services.detach(self.caller, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    @action(detail=True, content_negotiation_class=WhateverIsAccepted)
    def file(self, request: Request, **lookup: str) -> HttpResponseBase:
        """A file as it was sent, or an image as models are shown it."""
        attachment = self.get_object()
        if attachment.version:
            return original_response(attachment.version, inline=False)
        return FileResponse(
            BytesIO(attachment.image),
            filename=attachment.image_name,
            content_type=attachment.media_type,
            headers={"Cache-Control": "private, no-store"},
        )

    def _conversation(self) -> Conversation:
        wanted = self.kwargs["conversation_id"]
        try:
            return Conversation.objects.visible_to(self.caller).get(id=wanted)
        except (Conversation.DoesNotExist, ValidationError):
            raise NotFound(f"There is no conversation “{wanted}”.") from None
