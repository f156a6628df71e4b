from django.http.response import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from agentconsole.privacy.erasing import start_erasing
from agentconsole.privacy.exporting import export_person
from agentconsole.privacy.readers import editors_who_read, traces_hold_words
from core.accounts.models import User
from core.api.access import caller_of
from core.api.negotiation import WhateverIsAccepted
from core.api.serializers import StrictSerializer
from core.api.views import ReadOnlyRows
from core.jobs.api import JobSerializer


class AgentEditorsSerializer(StrictSerializer):
    agent = serializers.CharField()
    owner = serializers.CharField()
    organization = serializers.CharField(allow_null=True, help_text="Its authors are editors too.")


class PrivacySerializer(StrictSerializer):
    editors = AgentEditorsSerializer(many=True, help_text="Of the agents that have answered you.")
    traces_hold_words = serializers.BooleanField(help_text="A trace backend is sent what is said.")


class Privacy(APIView):
    metadata_class = None

    @extend_schema(responses=PrivacySerializer)
    def get(self, request: Request) -> Response:
        """Who, besides admins, can read the caller's runs."""
        editors = editors_who_read(caller_of(request))
        return Response({"editors": editors, "traces_hold_words": traces_hold_words()})


class ErasureSerializer(StrictSerializer):
    confirm = serializers.CharField(help_text="The username again.")


class PersonalData(ReadOnlyRows[User]):
    queryset = User.objects.all()
    lookup_field = "username"

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def export(self, request: Request, username: str) -> HttpResponseBase:
        """All that is kept about a person, as a zip. For themselves and admins, and audited."""
        return export_person(self.caller, self.get_object())

    @extend_schema(request=ErasureSerializer, responses={202: JobSerializer})
    def erase(self, request: Request, username: str) -> Response:
        """Deactivates a person now, and starts the job that deletes them with their data."""
        person = self.get_object()
        self.caller.require_admin("erase people")
        job = start_erasing(self.caller, person, self.parsed(ErasureSerializer)["confirm"])
        job.refresh_from_db()
        shown = JobSerializer(job, context=self.get_serializer_context())
        return Response(shown.data, status.HTTP_202_ACCEPTED)


_export = PersonalData.as_view(
    {"get": "export"}, detail=True, content_negotiation_class=WhateverIsAccepted
)
urlpatterns = [
    path("privacy", Privacy.as_view()),
    path("users/<str:username>/export", _export),
    path("users/<str:username>/erase", PersonalData.as_view({"post": "erase"}, detail=True)),
]
