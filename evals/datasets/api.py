from dataclasses import asdict

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.api.serializers import StrictSerializer
from core.api.views import ReadOnlyRows
from evals.datasets.refreshing import refresh_suite
from evals.models import Suite


class RefreshedSerializer(StrictSerializer):
    added = serializers.IntegerField()
    changed = serializers.IntegerField()
    removed = serializers.IntegerField()


class SuiteDataset(ReadOnlyRows[Suite]):
    queryset = Suite.objects.all()
    lookup_field = "name"

    @extend_schema(request=None, responses=RefreshedSerializer)
    def refresh(self, request: Request, name: str) -> Response:
        """Fetches the items of the suite's dataset now, as each run does."""
        return Response(asdict(refresh_suite(self.caller, self.get_object())))
