from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.extractors.export import as_csv, as_jsonl
from agents.extractors.models import Extraction
from agents.extractors.services import retry_extraction
from core.api.negotiation import WhateverIsAccepted
from core.api.schema import ProblemSerializer
from core.api.serializers import RowSerializer
from core.api.views import ReadOnlyRows
from core.downloads import EXPORT_FORMATS, export_as
from knowledge.reach import Reach
from knowledge.scopes import clean_scope


class ExtractionSerializer(RowSerializer[Extraction]):
    document = serializers.UUIDField(source="version.document_id")
    source = serializers.CharField(source="version.document.source")  # type: ignore[assignment]
    scope = serializers.CharField(source="version.document.scope")
    version = serializers.IntegerField(source="version.number")
    agent = serializers.SerializerMethodField()
    output = serializers.JSONField(allow_null=True)
    error = ProblemSerializer(allow_null=True)

    class Meta:
        model = Extraction
        fields = [
            *("id", "document", "source", "scope", "version", "origin", "doctype"),
            *("agent", "revision", "run", "status", "output", "error", "created_at", "finished_at"),
        ]

    def get_agent(self, extraction: Extraction) -> str | None:
        return extraction.agent_name or None


class ExtractionFilter(filters.FilterSet):
    agent = filters.CharFilter("agent_name")
    document = filters.UUIDFilter("version__document")
    scope = filters.CharFilter(method="at_or_below", help_text="A folder, with its subfolders.")

    class Meta:
        model = Extraction
        fields = ["status", "origin", "doctype"]

    def at_or_below(
        self, rows: QuerySet[Extraction], name: str, scope: str
    ) -> QuerySet[Extraction]:
        return rows.filter(Reach((clean_scope(scope),)).as_filter("version__document__scope"))


class Extractions(ReadOnlyRows[Extraction]):
    """One for each document with an origin and a doctype, in the caller's folders."""

    queryset = Extraction.objects.with_document()
    serializer_class = ExtractionSerializer
    filterset_class = ExtractionFilter
    search_fields = ["version__document__source"]

    @extend_schema(request=None, responses={202: ExtractionSerializer})
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Runs a failed or skipped one again, as the caller."""
        extraction = self.get_object()
        retry_extraction(self.caller, extraction)
        return self.shown(extraction, status.HTTP_202_ACCEPTED)

    @extend_schema(
        parameters=[OpenApiParameter("format", enum=list(EXPORT_FORMATS), default="csv")],
        responses={(200, media_type): OpenApiTypes.STR for media_type in EXPORT_FORMATS.values()},
        filters=True,
    )
    @action(detail=False, content_negotiation_class=WhateverIsAccepted)
    def export(self, request: Request) -> HttpResponseBase:
        """All that the list has with these filters, oldest first."""
        rows = self.filter_queryset(self.get_queryset())
        asked = request.query_params.get("format", "csv")
        return export_as(rows, "extractions", asked, csv=as_csv, jsonl=as_jsonl)
