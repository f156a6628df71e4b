from typing import Any

from django_filters import rest_framework as filters
from rest_framework import serializers

from core.api.filters import FilterSet
from core.api.serializers import RowSerializer
from core.api.views import ReadOnlyRows
from knowledge.catalog.models import RecordWrite


class RecordWriteSerializer(RowSerializer[RecordWrite]):
    source: Any = serializers.CharField(source="source.name")
    user = serializers.CharField(source="username")

    class Meta:
        model = RecordWrite
        fields = [
            *("id", "source", "dataset", "user", "agent", "records", "scope"),
            *("idempotency_key", "watermark", "created_at"),
        ]


class RecordWriteFilters(FilterSet):
    source = filters.CharFilter("source__name")
    user = filters.CharFilter("username")

    class Meta:
        model = RecordWrite
        fields = ["dataset", "agent"]


class RecordWrites(ReadOnlyRows[RecordWrite]):
    """Each `put_records`, newest first: the caller's own, and those to sources that they edit."""

    queryset = RecordWrite.objects.select_related("source").defer("source__definition")
    serializer_class = RecordWriteSerializer
    filterset_class = RecordWriteFilters
