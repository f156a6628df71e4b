from typing import Any
from uuid import UUID

import django_filters
from asgiref.sync import async_to_sync
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.naming import agent_filter, person_filter
from agents.runs import services
from agents.runs.actions.api import FiredActionSerializer
from agents.runs.actions.firing import action_of, retry_action
from agents.runs.models import CONTEXT_JSON, Run
from agents.runs.retrieval.cited import cited_version
from agents.runs.retrieval.reading import Reading
from agents.runs.serializers import RunSerializer, RunSummarySerializer
from agents.runs.turns import cancel_run
from core.api.access import caller_of
from core.api.negotiation import WhateverIsAccepted
from core.api.views import ReadOnlyRows
from core.errors import Forbidden, Invalid
from knowledge.downloads import original_response
from knowledge.models import Document


class RunFilter(django_filters.FilterSet):
    agent = agent_filter()
    user = person_filter()
    conversation = django_filters.UUIDFilter()
    parent = django_filters.UUIDFilter()
    cited = django_filters.UUIDFilter(method="citing", help_text="A document that you may read.")
    cited_version = django_filters.NumberFilter(
        method="of_version", min_value=1, max_value=2**31 - 1, help_text="Of the `cited` document."
    )

    class Meta:
        model = Run
        fields = ["status", "mode"]

    def citing(self, runs: Any, name: str, document_id: UUID) -> Any:
        readable = Document.objects.visible_to(caller_of(self.request))
        document = readable.filter(id=document_id).first()
        version = self.form.cleaned_data["cited_version"]
        return runs.citing(document, version) if document else runs.none()

    def of_version(self, runs: Any, name: str, version: int) -> Any:
        if not self.form.cleaned_data["cited"]:
            raise Invalid("Name the document too, as `cited`.", field=name)
        return runs

    def filter_queryset(self, queryset: Any) -> Any:
        """Only real runs, unless a mode, a parent or a conversation is asked for."""
        is_asked = any(self.form.cleaned_data[key] for key in ("mode", "parent", "conversation"))
        return super().filter_queryset(queryset if is_asked else queryset.live())


class Runs(ReadOnlyRows[Run]):
    """A run is read by its caller, its agent's editors and admins. The list has no text."""

    queryset = Run.objects.select_related("user").defer("context_json")
    lookup_field = "id"
    filterset_class = RunFilter
    for_agent_tokens = True

    def get_serializer_class(self) -> type[RunSummarySerializer]:
        return RunSummarySerializer if self.action == "list" else RunSerializer

    def get_object(self) -> Run:
        run = super().get_object()
        services.note_reading(self.caller, run)
        return run

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, id: str) -> Response:
        """Stops the run and the rest of its tree, and keeps what it had said."""
        run = self.get_object()
        async_to_sync(cancel_run)(self.caller, run.id)
        return self.shown(run)

    @extend_schema(responses=FiredActionSerializer)
    @action(detail=True, url_path="action")
    def chained_action(self, request: Request, id: str) -> Response:
        """The chained action that the run fired."""
        return Response(FiredActionSerializer(action_of(self.caller, self.get_object())).data)

    @extend_schema(request=None, responses={202: FiredActionSerializer})
    @action(detail=True, methods=["post"], url_path="action/retry")
    def retry_chained_action(self, request: Request, id: str) -> Response:
        """Fires a failed or interrupted action again, as the run's caller."""
        run = self.get_object()
        retry_action(self.caller, run)
        queued = FiredActionSerializer(action_of(self.caller, run))
        return Response(queued.data, status.HTTP_202_ACCEPTED)

    @extend_schema(responses=dict)
    @action(detail=True)
    def context(self, request: Request, id: str) -> Response:
        """The `system` prompt, `tools` and `messages` that the model was shown. Editors only."""
        run = self.get_object()
        if not services.may_read_context(self.caller, run):
            raise Forbidden("Only the agent's editors may see a run's context.")
        run.require_context()
        shown = Reading(self.caller, run).context
        return Response(
            CONTEXT_JSON.dump_python(shown, mode="json", exclude={"passages", "skills"})
        )

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    @action(
        detail=True,
        url_path="passages/(?P<chunk>[0-9]{1,18})/file",
        content_negotiation_class=WhateverIsAccepted,
    )
    def file(self, request: Request, id: str, chunk: str) -> HttpResponseBase:
        """The file that a cited passage came from, if the caller may read its folder now."""
        version = cited_version(self.caller, self.get_object(), int(chunk))
        return original_response(version, inline=True)
