from typing import Any

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from agents.models import Agent
from agents.services.revisions import find_revision
from core.api.schema import ProblemSerializer
from core.api.serializers import Reference, StrictSerializer
from core.api.views import ReadOnlyRows
from core.writes import configuring
from evals.gates import services
from evals.gates.ruling import Ground, gate_of, rule_on
from evals.gates.sub_agents import warnings_about
from evals.models import Gate, Suite


class RulingSerializer(StrictSerializer):
    revision = serializers.IntegerField()
    allowed = serializers.BooleanField(help_text="Whether it may be published.")
    code = serializers.CharField(help_text=f"One of: {', '.join(Ground)}.")
    message = serializers.CharField()
    eval_run = serializers.IntegerField(
        source="eval_run.id", allow_null=True, help_text="The one whose scores decided it."
    )


class GateSerializer(StrictSerializer):
    suite = Reference(Suite, help_text="One that tries this agent.")
    min_score = serializers.FloatField(
        min_value=0, max_value=1, help_text="For each of answer, tools and agents."
    )
    no_regressions = serializers.BooleanField(
        required=False, help_text="Left out, it keeps its value, which at first is false."
    )
    ruling = RulingSerializer(read_only=True)
    warnings = ProblemSerializer(many=True, read_only=True)


class _Asked(serializers.Serializer[Any]):
    revision = serializers.IntegerField(required=False)


class AgentGate(ReadOnlyRows[Agent]):
    queryset = Agent.objects.all()
    serializer_class = GateSerializer
    lookup_field = "name"

    def get_object(self) -> Agent:
        agent = super().get_object()
        agent.require_editor(self.caller)
        return agent

    @extend_schema(parameters=[OpenApiParameter("revision", int, description="Else the newest.")])
    def retrieve(self, request: Request, *args: Any, **lookup: Any) -> Response:
        """The gate, and whether it lets a revision be published."""
        agent, asked = self.get_object(), _Asked(data=request.query_params)
        asked.is_valid(raise_exception=True)
        return self._ruled(agent, asked.validated_data.get("revision"))

    def update(self, request: Request, name: str) -> Response:
        """Sets the gate. If nothing is published, it publishes the revision that callers get."""
        with configuring(self.caller):
            agent = self.get_object()
            gate = gate_of(agent) or Gate(agent=agent)
            for key, value in self.parsed(GateSerializer).items():
                setattr(gate, key, value)
            services.save_gate(self.caller, gate)
        return self._ruled(agent, None)

    def destroy(self, request: Request, name: str) -> Response:
        """Removes the gate. What is published stays published."""
        with configuring(self.caller):
            services.delete_gate(self.caller, services.require_gate(self.get_object()))
        return Response(status=status.HTTP_204_NO_CONTENT)

    def _ruled(self, agent: Agent, number: int | None) -> Response:
        gate: Any = services.require_gate(agent)
        revision = find_revision(agent, number)
        gate.ruling = rule_on(gate, revision.number)
        gate.warnings = warnings_about(self.caller, revision)
        return Response(self.get_serializer(gate).data)


METHODS: Any = {"get": "retrieve", "put": "update", "delete": "destroy"}
urlpatterns = [path("agents/<str:name>/gate", AgentGate.as_view(METHODS, detail=True))]
