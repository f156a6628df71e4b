from typing import Any

import django_filters
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.models import Agent
from core.api.views import ReadOnlyRows
from core.errors import NotFound
from evals.models import Replay, ReplayOutcome
from evals.replays import services
from evals.replays.reading import reports_on
from evals.replays.serializers import (
    ReplayRequestSerializer,
    ReplayResultSerializer,
    ReplaySerializer,
)
from evals.running.api import CapSerializer

REPLAYS = Replay.objects.select_related("agent", "started_by")


class ReplayFilter(django_filters.FilterSet):
    agent = django_filters.CharFilter("agent__name")

    class Meta:
        model = Replay
        fields = ["status", "revision"]


class OutcomeQuery(serializers.Serializer[Any]):
    outcome = serializers.ChoiceField(ReplayOutcome.choices, required=False)


class AgentReplays(ReadOnlyRows[Replay]):
    """An agent's replays, newest first."""

    queryset = REPLAYS
    serializer_class = ReplaySerializer

    def agent(self) -> Agent:
        name = self.kwargs["name"]
        if agent := Agent.objects.visible_to(self.caller).filter(name=name).first():
            agent.require_editor(self.caller)
            return agent
        raise NotFound(f"There is no agent “{name}”.")

    def filter_queryset(self, queryset: Any) -> Any:
        return queryset.filter(agent=self.agent())

    @extend_schema(request=ReplayRequestSerializer, responses={202: ReplaySerializer})
    def create(self, request: Request, name: str) -> Response:
        """Queues a replay of real runs on one revision. Poll it at /replays/{id}."""
        agent = self.agent()
        replay = services.start_replay(self.caller, agent, **self.parsed(ReplayRequestSerializer))
        return self.shown(replay, status.HTTP_202_ACCEPTED)


class Replays(ReadOnlyRows[Replay]):
    """The replays of the agents that the caller may edit, newest first."""

    queryset = REPLAYS
    serializer_class = ReplaySerializer
    lookup_field = "id"
    filterset_class = ReplayFilter

    def destroy(self, request: Request, id: str) -> Response:
        """Stops it if it is going, and deletes it with its results."""
        services.delete_replay(self.caller, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=CapSerializer, responses={202: ReplaySerializer})
    @action(detail=True, methods=["post"])
    def resume(self, request: Request, id: str) -> Response:
        """Replays the runs that a failed or cancelled replay has no result for."""
        replay = self.get_object()
        services.resume_replay(self.caller, replay, **self.parsed(CapSerializer))
        return self.shown(replay, status.HTTP_202_ACCEPTED)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, id: str) -> Response:
        """It fails with the code `cancelled`, and keeps the results that it had."""
        replay = self.get_object()
        services.cancel_replay(self.caller, replay)
        return self.shown(replay)

    @extend_schema(
        parameters=[OutcomeQuery], responses=ReplayResultSerializer(many=True), filters=False
    )
    @action(detail=True)
    def results(self, request: Request, id: str) -> Response:
        """One for each run. Reading those of other people's runs is audited."""
        results: Any = self.get_object().results
        query = OutcomeQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        page: Any = self.paginate_queryset(results.filter(**query.validated_data))
        reports = reports_on(self.caller, page)
        return self.get_paginated_response(ReplayResultSerializer(reports, many=True).data)


urlpatterns = [
    path("agents/<str:name>/replays", AgentReplays.as_view({"get": "list", "post": "create"})),
]
