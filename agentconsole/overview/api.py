from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from agentconsole.overview.attention import concerns_of
from agentconsole.overview.export import MEASURES, csv_response
from agentconsole.overview.figures import Figures
from agentconsole.overview.usage import Usage, UsageQuery, usage_for
from core.api.access import caller_of
from core.api.negotiation import WhateverIsAccepted
from core.api.serializers import MoneyField, StrictSerializer

PARAMETERS = [
    OpenApiParameter(name, schema, description=schema.get("description", ""))
    for name, schema in UsageQuery.model_json_schema()["properties"].items()
]


class UsageFiguresSerializer(StrictSerializer):
    runs = serializers.IntegerField()
    errors = serializers.IntegerField(help_text="Runs that failed or were interrupted.")  # type: ignore[assignment]
    cost_usd = MoneyField(
        None, None, allow_null=True, help_text="Without `unpriced_calls`. Null if that leaves 0."
    )
    unpriced_calls = serializers.IntegerField()
    mean_seconds = serializers.FloatField(allow_null=True)
    max_seconds = serializers.FloatField(allow_null=True)
    thumbs_up = serializers.IntegerField()
    thumbs_down = serializers.IntegerField()


class UsageGroupSerializer(UsageFiguresSerializer):
    name = serializers.CharField(help_text="Empty for no agent, and for nobody.")


class UsageDaySerializer(UsageGroupSerializer):
    day = serializers.DateField()


class UsageReportSerializer(StrictSerializer):
    total = UsageFiguresSerializer()
    groups = UsageGroupSerializer(many=True, help_text="The busiest first.")
    days = UsageDaySerializer(many=True, help_text="Each day and name that had any use.")


class ConcernSerializer(StrictSerializer):
    code = serializers.CharField()
    count = serializers.IntegerField()
    message = serializers.CharField()
    url = serializers.CharField(help_text="The console's page for it.")


class AttentionSerializer(StrictSerializer):
    concerns = ConcernSerializer(many=True)


class UsageReport(APIView):
    metadata_class = None

    @extend_schema(parameters=PARAMETERS, responses=UsageReportSerializer)
    def get(self, request: Request) -> Response:
        """The caller's own use, and that of the agents that they edit. An admin's is everyone's."""
        usage = _asked_for(request)
        report = {
            "total": _measures(usage.total),
            "groups": [_measures(figures, name=name) for name, figures in usage.groups.items()],
            "days": [
                _measures(usage.daily[day, name], day=day, name=name)
                for day, name in sorted(usage.daily)
            ],
        }
        return Response(UsageReportSerializer(report).data)


class UsageExport(APIView):
    metadata_class = None
    content_negotiation_class = WhateverIsAccepted

    @extend_schema(parameters=PARAMETERS, responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponse:
        """The report's `days`, as CSV."""
        return csv_response(_asked_for(request))


class Attention(APIView):
    metadata_class = None

    @extend_schema(responses=AttentionSerializer)
    def get(self, request: Request) -> Response:
        """What needs attention, among the rows that the caller may see."""
        return Response(AttentionSerializer({"concerns": concerns_of(caller_of(request))}).data)


def _asked_for(request: Request) -> Usage:
    return usage_for(caller_of(request), UsageQuery.parse(request.query_params))


def _measures(figures: Figures, **labels: object) -> dict[str, object]:
    return labels | {name: getattr(figures, name) for name in MEASURES}


urlpatterns = [
    path("usage", UsageReport.as_view()),
    path("usage/export", UsageExport.as_view()),
    path("attention", Attention.as_view()),
]
