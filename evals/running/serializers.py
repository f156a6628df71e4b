from decimal import Decimal
from typing import Any

from drf_spectacular.utils import extend_schema_field, extend_schema_serializer
from rest_framework import serializers

from core.api.schema import ProblemSerializer
from core.api.serializers import MoneyField, RowSerializer, StrictSerializer
from evals.models import CaseResult, EvalRun, Trial
from evals.scoring.summary import summarize_cases


class MeanCostField(MoneyField):
    """A statistic is stored as a float, and shown as any money is."""

    def __init__(self) -> None:
        super().__init__(None, None, allow_null=True)

    def to_representation(self, value: Any) -> str:
        return super().to_representation(Decimal(f"{value:.12f}"))


class ScoreSummarySerializer(StrictSerializer):
    mean = serializers.FloatField(allow_null=True, help_text="Null if no case was scored.")
    stderr = serializers.FloatField(allow_null=True, help_text="Null for fewer than two cases.")
    scored = serializers.IntegerField()
    unscored = serializers.IntegerField()


class MoneySummarySerializer(ScoreSummarySerializer):
    mean = MeanCostField()  # type: ignore[assignment]
    stderr = MeanCostField()  # type: ignore[assignment]


class SummariesSerializer(StrictSerializer):
    answer = ScoreSummarySerializer()
    tools = ScoreSummarySerializer()
    agents = ScoreSummarySerializer()
    sources = ScoreSummarySerializer()
    cost_usd = MoneySummarySerializer(help_text="The agent's, for one case.")
    seconds = ScoreSummarySerializer()


class EvalProgressSerializer(StrictSerializer):
    done = serializers.IntegerField(help_text="Trials: cases times repeats.")
    total = serializers.IntegerField(help_text="0 while a dataset's cases are being fetched.")


class EvalRunSerializer(RowSerializer[EvalRun]):
    suite = serializers.CharField(source="suite.name")
    agent = serializers.CharField(source="agent.name")
    judge = serializers.CharField(source="judge.name", allow_null=True)
    started_by = serializers.CharField(source="started_by.username", allow_null=True)
    cases = serializers.ListField(
        source="only_cases",
        child=serializers.IntegerField(),
        allow_null=True,
        help_text="The ids that it was limited to.",
    )
    progress = EvalProgressSerializer(source="*")
    scores = serializers.SerializerMethodField()
    error = ProblemSerializer(allow_null=True, help_text="Why it could not run to its end.")
    notes = ProblemSerializer(many=True)

    class Meta:
        model = EvalRun
        fields = [
            *("id", "name", "suite", "agent", "revision", "model", "judge", "judge_revision"),
            *("live_tools", "repeats", "cases", "max_cost_usd", "started_by"),
            *("status", "progress", "scores", "cost_usd", "error", "notes"),
            *("created_at", "finished_at"),
        ]

    @extend_schema_field(SummariesSerializer)
    def get_scores(self, eval_run: EvalRun) -> Any:
        """Nothing is scored until it ends."""
        return SummariesSerializer(summarize_cases([]) | eval_run.scores).data


@extend_schema_serializer(component_name="ScoreVerdict")
class VerdictSerializer(StrictSerializer):
    score = serializers.FloatField(allow_null=True, help_text="Null: it could not be scored.")
    reason = serializers.CharField()
    missing = serializers.ListField(child=serializers.CharField())


@extend_schema_serializer(component_name="EvalTrial")
class TrialSerializer(RowSerializer[Trial]):
    verdicts = serializers.DictField(child=VerdictSerializer(), help_text="By score.")
    error = ProblemSerializer(allow_null=True, help_text="Why the agent failed.")

    class Meta:
        model = Trial
        fields = [
            *("repeat", "run", "judge_run", "text", "error", "verdicts"),
            *("cost_usd", "judge_cost_usd", "seconds", "finished_at"),
        ]


class CaseScoresSerializer(StrictSerializer):
    """The means over a case's repeats. Null where it is unscored, not asked for, or not done."""

    answer = serializers.FloatField(allow_null=True)
    tools = serializers.FloatField(allow_null=True)
    agents = serializers.FloatField(allow_null=True)
    sources = serializers.FloatField(allow_null=True)
    cost_usd = MeanCostField()
    seconds = serializers.FloatField(allow_null=True)


class CaseResultSerializer(RowSerializer[CaseResult]):
    scores = CaseScoresSerializer()
    trials = TrialSerializer(many=True)

    class Meta:
        model = CaseResult
        fields = ["id", "case", "name", "input", "expected", "metadata", "scores", "trials"]
