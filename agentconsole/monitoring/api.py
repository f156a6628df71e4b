from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.views import APIView

from core.api.access import caller_of
from core.api.negotiation import WhateverIsAccepted


class Metrics(APIView):
    metadata_class = None
    for_metrics_tokens = True
    content_negotiation_class = WhateverIsAccepted

    @extend_schema(responses={(200, "text/plain"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponse:
        """The whole installation's metrics, in Prometheus's text format. For admins."""
        caller_of(request).require_admin("read the metrics")
        from agentconsole.monitoring.collecting import scrape  # most installations never ask

        return HttpResponse(scrape(), content_type="text/plain; version=0.0.4; charset=utf-8")
