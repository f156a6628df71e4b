from typing import Any

from django.http import HttpResponse
from django.urls import path
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.api.access import caller_of
from core.api.filters import FilterSet
from core.api.negotiation import WhateverIsAccepted
from core.api.serializers import RowSerializer
from core.api.views import ReadOnlyRows
from knowledge.catalog.log.opening import open_result
from knowledge.catalog.log.receipts import receipt_of
from knowledge.catalog.models import LoggedQuery


class LoggedQuerySerializer(RowSerializer[LoggedQuery]):
    source: Any = serializers.CharField(source="source.name")
    user = serializers.CharField(source="username")
    status = serializers.CharField(help_text="`ok`, `rejected` or `failed`.")
    receipt = serializers.SerializerMethodField()

    class Meta:
        model = LoggedQuery
        fields = [
            *("id", "source", "source_version", "user", "via", "agent", "run_id", "status"),
            *("query", "anchor", "scope", "scope_fingerprint", "plan_hash", "projection", "notes"),
            *("errors", "row_count", "duration_ms", "receipt", "created_at"),
        ]

    def get_receipt(self, entry: LoggedQuery) -> str | None:
        return receipt_of(entry)


class LoggedQueryFilters(FilterSet):
    source = filters.CharFilter("source__name")
    user = filters.CharFilter("username")

    class Meta:
        model = LoggedQuery
        fields = ["status", "via", "agent", "run_id", "plan_hash"]


class Queries(ReadOnlyRows[LoggedQuery]):
    """The query log, newest first: the caller's own, and those of the sources that they edit."""

    queryset = LoggedQuery.objects.select_related("source").defer("source__definition")
    serializer_class = LoggedQuerySerializer
    filterset_class = LoggedQueryFilters
    search_fields = ["projection"]


class WholeResults(APIView):
    metadata_class = None

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, receipt: str) -> Response:
        """Every row behind a receipt, within the caller's own scope."""
        return Response(open_result(caller_of(request), receipt).as_json())


class ResultDownloads(APIView):
    metadata_class = None
    content_negotiation_class: Any = WhateverIsAccepted

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, receipt: str) -> HttpResponse:
        """The same as CSV."""
        return open_result(caller_of(request), receipt).as_download()


urlpatterns = [
    path("results/<str:receipt>", WholeResults.as_view()),
    path("results/<str:receipt>/export", ResultDownloads.as_view(), name="query-result-export"),
]
