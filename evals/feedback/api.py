from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from agents.runs.models import Run
from core.api.serializers import Reference, StrictSerializer
from core.api.views import ReadOnlyRows
from evals.feedback.cases import make_case
from evals.models import Suite
from evals.suites.serializers import CaseSerializer


class IntoSuiteSerializer(StrictSerializer):
    suite = Reference(
        Suite, required=False, help_text="Left out: the gate's, else the oldest, else a new one."
    )


class MadeCaseSerializer(CaseSerializer):
    suite = serializers.CharField(source="suite.name")

    class Meta(CaseSerializer.Meta):
        fields = [*CaseSerializer.Meta.fields, "suite"]


class RunCase(ReadOnlyRows[Run]):
    queryset = Run.objects.defer("context_json")
    lookup_field = "id"

    @extend_schema(
        request=IntoSuiteSerializer, responses={200: MadeCaseSerializer, 201: MadeCaseSerializer}
    )
    def create(self, request: Request, id: str) -> Response:
        """Makes a case of a real run, or answers 200 with the one that was made of it before."""
        run = self.get_object()
        case, is_new = make_case(self.caller, run, **self.parsed(IntoSuiteSerializer))
        outcome = status.HTTP_201_CREATED if is_new else status.HTTP_200_OK
        return Response(MadeCaseSerializer(case).data, outcome)


urlpatterns = [path("runs/<str:id>/case", RunCase.as_view({"post": "create"}, detail=True))]
