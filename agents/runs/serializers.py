"""A run as the API gives it."""

from typing import Any

from rest_framework import serializers

from agents.runs.actions.api import FiredActionSerializer
from agents.runs.delegation.tree import called_agents, called_tools
from agents.runs.models import Run
from agents.runs.retrieval.reading import Reading
from core.api.access import caller_of
from core.api.schema import ProblemSerializer
from core.api.serializers import MoneyField, RowSerializer, StrictSerializer


class UsageSerializer(StrictSerializer):
    input_tokens = serializers.IntegerField(help_text="Cached ones included.")
    output_tokens = serializers.IntegerField(help_text="Reasoning included.")
    cache_read_tokens = serializers.IntegerField()
    cache_write_tokens = serializers.IntegerField()
    reasoning_tokens = serializers.IntegerField()
    cost_usd = MoneyField(None, None, allow_null=True, help_text="Null if the price is unknown.")


class StepSerializer(StrictSerializer):
    """A model step has `text` and `usage`. A tool step has the other keys."""

    number = serializers.IntegerField()
    kind = serializers.CharField(help_text="`model` or `tool`.")
    started_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)
    text = serializers.CharField(source="message.text", required=False)
    usage = UsageSerializer(required=False)
    problems = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="How it broke the contract."
    )
    name = serializers.CharField(source="call.name", required=False, help_text="As it was called.")
    server = serializers.CharField(required=False)
    tool = serializers.CharField(required=False)
    agent = serializers.CharField(required=False, help_text="If the tool is an agent.")
    arguments = serializers.CharField(source="call.arguments", required=False)
    status = serializers.CharField(required=False, help_text="sent, waiting, succeeded or failed.")
    result = serializers.CharField(source="shown_result", required=False)


class PassageSerializer(StrictSerializer):
    chunk = serializers.IntegerField(source="hit", help_text="The one that matched.")
    page = serializers.IntegerField(source="excerpt.page", allow_null=True)
    sheet = serializers.CharField(source="excerpt.sheet")
    heading = serializers.CharField(source="excerpt.heading")
    text = serializers.CharField(source="excerpt.text", help_text="With its neighbours, as shown.")
    version = serializers.IntegerField(source="excerpt.version", help_text="Of its document.")
    is_current = serializers.BooleanField(
        source="excerpt.is_current", help_text="False once its file is replaced or deleted."
    )


class CitationSerializer(StrictSerializer):
    """A document that the model was shown, or a source that a server named."""

    document = serializers.UUIDField(allow_null=True)
    source = serializers.CharField()  # type: ignore[assignment]
    scope = serializers.CharField(allow_null=True)
    passages = PassageSerializer(many=True)
    server = serializers.CharField(allow_null=True)
    url = serializers.CharField(allow_null=True)


class RunSummarySerializer(RowSerializer[Run]):
    agent = serializers.CharField(source="agent_name")
    user = serializers.CharField(source="user.username")
    error = ProblemSerializer(allow_null=True)
    notes = ProblemSerializer(many=True)
    usage = UsageSerializer()

    class Meta:
        model = Run
        fields = [
            *("id", "conversation", "parent", "parent_step", "user"),
            *("agent", "revision", "prompt_version"),
            *("provider", "model", "mode", "status", "error", "notes", "usage"),
            *("started_at", "finished_at", "trace_id"),
        ]


class RunSerializer(RunSummarySerializer):
    steps = StepSerializer(source="reading.steps", many=True)
    citations = CitationSerializer(source="reading.citations", many=True)
    called_tools = serializers.SerializerMethodField()
    called_agents = serializers.SerializerMethodField()
    output = serializers.JSONField(allow_null=True, help_text="The answer, under a contract.")
    action = FiredActionSerializer(allow_null=True, help_text="The chained action that it fired.")

    class Meta(RunSummarySerializer.Meta):
        fields = [
            *RunSummarySerializer.Meta.fields,
            *("text", "output", "action", "steps", "citations", "called_tools", "called_agents"),
        ]

    def to_representation(self, run: Any) -> Any:
        run.reading = Reading(caller_of(self.context["request"]), run)
        return super().to_representation(run)

    def get_called_tools(self, run: Any) -> list[str]:
        return called_tools(run.reading.tree)

    def get_called_agents(self, run: Any) -> list[str]:
        return called_agents(run.reading.tree)
