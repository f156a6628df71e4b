"""The caller's derived datasets and charts. Operations make them."""

from typing import Any

import django_filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.filters import FilterSet
from core.api.views import ReadOnlyRows
from knowledge.catalog.derived.services import delete_dataset
from knowledge.catalog.derived.viewing import View, view_for
from knowledge.catalog.models import Chart, DerivedDataset
from knowledge.catalog.query.explaining import kind_of


class DerivedRows(serializers.Serializer[View]):
    schema = serializers.SerializerMethodField()
    rows = serializers.ListField(child=serializers.DictField())
    has_more = serializers.BooleanField(help_text="Whether the query's `take` left rows out.")
    recomputed = serializers.BooleanField(source="is_recomputed")

    def get_schema(self, view: View) -> list[dict[str, Any]]:
        return [{"id": field.name, **kind_of(field)} for field in view.fields]


class DerivedDatasetRow(serializers.ModelSerializer[DerivedDataset]):
    source = serializers.CharField(source="source.name")  # type: ignore[assignment]
    query = serializers.UUIDField(source="origin_id", help_text="Its entry in the query log.")
    anchor = serializers.DateTimeField(source="origin.anchor")
    scope = serializers.DictField(source="origin.scope")
    row_count = serializers.IntegerField(source="origin.row_count")

    class Meta:
        model = DerivedDataset
        fields = [
            *("id", "source", "name", "version", "description"),
            *("query", "anchor", "scope", "row_count", "created_at"),
        ]


class DerivedDatasetFilter(FilterSet):
    source = django_filters.CharFilter("source__name")
    name = django_filters.CharFilter()


class DerivedDatasets(ReadOnlyRows[DerivedDataset]):
    """Each version that the caller has materialized, newest first."""

    queryset = DerivedDataset.objects.select_related("source", "origin").defer("rows")
    serializer_class = DerivedDatasetRow
    lookup_field = "id"
    filterset_class = DerivedDatasetFilter

    @extend_schema(responses=DerivedRows)
    @action(detail=True)
    def rows(self, request: Request, id: str) -> Response:
        """As far as the caller's scope now allows."""
        return Response(DerivedRows(view_for(self.caller, self.get_object())).data)

    def destroy(self, request: Request, id: str) -> Response:
        """Deletes every version of its name, and their charts."""
        delete_dataset(self.caller, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


class ChartRow(serializers.ModelSerializer[Chart]):
    dataset_id = serializers.UUIDField()

    class Meta:
        model = Chart
        fields = ["id", "name", "dataset_id", "presentation", "created_at"]


class Charts(ReadOnlyRows[Chart]):
    """The charts that the caller has saved, newest first."""

    queryset = Chart.objects.all()
    serializer_class = ChartRow
    lookup_field = "id"
