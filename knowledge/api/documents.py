from django.db.models import QuerySet
from django.http import FileResponse
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.multipart import UploadParser
from core.api.negotiation import WhateverIsAccepted
from core.api.parsers import JsonParser
from core.api.views import ReadOnlyRows
from core.errors import Conflict
from knowledge import services
from knowledge.api.serializers import (
    AddressSerializer,
    ChunkSerializer,
    DocumentSerializer,
    TextSerializer,
    UploadSerializer,
)
from knowledge.downloads import original_response
from knowledge.models import Document, Status, Version
from knowledge.reach import Reach
from knowledge.scopes import clean_scope

_accepted = extend_schema(request=None, responses={202: DocumentSerializer})


class DocumentFilter(filters.FilterSet):
    scope = filters.CharFilter(method="at_or_below", help_text="A folder, with its subfolders.")
    status = filters.ChoiceFilter("newest__status", choices=Status.choices)

    class Meta:
        model = Document
        fields = ["origin", "doctype"]

    def at_or_below(self, rows: QuerySet[Document], name: str, scope: str) -> QuerySet[Document]:
        return rows.filter(Reach((clean_scope(scope),)).as_filter())


class Documents(ReadOnlyRows[Document]):
    """Files in the folders that the caller may read. For authors and admins."""

    queryset = Document.objects.with_status()
    serializer_class = DocumentSerializer
    parser_classes = [JsonParser, UploadParser]
    filterset_class = DocumentFilter
    search_fields = ["source"]

    @extend_schema(
        request={"multipart/form-data": UploadSerializer, "application/json": AddressSerializer},
        responses={202: DocumentSerializer},
    )
    def create(self, request: Request) -> Response:
        """Uploads a file, or adds a URL. The same scope and name again is a new version."""
        self.caller.require_staff("add documents")
        if request.content_type.lower().startswith("multipart/"):
            fields = self.parsed(UploadSerializer)
            fields["source"] = fields.get("source") or fields["file"].name
            document = services.upload(self.caller, **fields)
        else:
            document = services.add_from_url(self.caller, **self.parsed(AddressSerializer))
        return self.shown(document, status.HTTP_202_ACCEPTED)

    def update(self, request: Request, pk: str, partial: bool = False) -> Response:
        """Moves or renames it."""
        document = self.get_object()
        serializer = self.get_serializer(data=self.body, partial=partial)
        serializer.is_valid(raise_exception=True)
        return self.shown(
            services.move_document(self.caller, document, **serializer.validated_data)
        )

    def partial_update(self, request: Request, pk: str) -> Response:
        """Moves or renames it."""
        return self.update(request, pk, partial=True)

    def destroy(self, request: Request, pk: str) -> Response:
        """In any status."""
        services.delete_document(self.caller, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @_accepted
    @action(detail=True, methods=["post"])
    def refresh(self, request: Request, pk: str) -> Response:
        """Fetches its URL again."""
        document = services.refresh(self.caller, self.get_object())
        return self.shown(document, status.HTTP_202_ACCEPTED)

    @_accepted
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Indexes it again, if it failed or its folder's chunking has changed."""
        document = services.retry(self.caller, self.get_object())
        return self.shown(document, status.HTTP_202_ACCEPTED)

    @extend_schema(responses=TextSerializer)
    @action(detail=True)
    def text(self, request: Request, pk: str) -> Response:
        """The text that searches find, as it was extracted."""
        return Response({"text": self.serving().text})

    @extend_schema(responses=ChunkSerializer(many=True), filters=False)
    @action(detail=True)
    def chunks(self, request: Request, pk: str) -> Response:
        """The chunks that searches find, in order."""
        return self.page_of(self.serving().chunks.all(), ChunkSerializer)

    @extend_schema(
        parameters=[OpenApiParameter("inline", bool, description="Show a PDF in the browser.")],
        responses={(200, "application/octet-stream"): OpenApiTypes.BINARY},
    )
    @action(detail=True, content_negotiation_class=WhateverIsAccepted)
    def file(self, request: Request, pk: str) -> FileResponse:
        """The original of the version that searches find, else of the newest."""
        document = self.get_object()
        version = document.versions.defer("text").get(
            id=document.serving_id or document.newest_id or 0
        )
        return original_response(version, request.query_params.get("inline") in ("1", "true"))

    def serving(self) -> Version:
        if version := self.get_object().serving:
            return version
        raise Conflict("No version of this document is ready.", code="not_ready")
