from rest_framework import serializers

from core.api.pagination import Pages
from core.api.schema import ProblemSerializer
from core.api.serializers import StrictSerializer
from evals.results.comparing import Finding
from evals.results.passing import Change
from evals.running.api import EvalRequestSerializer
from evals.running.serializers import (
    CaseScoresSerializer,
    EvalRunSerializer,
    MeanCostField,
    TrialSerializer,
)

FINDINGS = [finding.value for finding in Finding]
CHANGES = [change.value for change in Change]


class ComparedSideSerializer(StrictSerializer):
    revision = serializers.IntegerField(required=False, allow_null=True)
    model = serializers.CharField(
        required=False, allow_blank=True, help_text="provider:api_name, in place of its own."
    )


class ComparisonRequestSerializer(EvalRequestSerializer):
    revision = model = None  # type: ignore[assignment]  # each side has its own
    before = ComparedSideSerializer(
        required=False,
        help_text="Left out: the published revision or, if a model is named, that of `after`.",
    )
    after = ComparedSideSerializer(required=False, help_text="Left out: the newest revision.")


class MeasureDifferenceSerializer(StrictSerializer):
    cases = serializers.IntegerField(help_text="Those that are unedited, and scored in both runs.")
    before = serializers.FloatField(allow_null=True)
    after = serializers.FloatField(allow_null=True)
    mean = serializers.FloatField(allow_null=True, help_text="After, less before.")
    low = serializers.FloatField(allow_null=True, help_text="Of the 95% interval.")
    high = serializers.FloatField(allow_null=True)
    verdict = serializers.ChoiceField(FINDINGS)


class MoneyDifferenceSerializer(MeasureDifferenceSerializer):
    before = MeanCostField()  # type: ignore[assignment]
    after = MeanCostField()  # type: ignore[assignment]
    mean = MeanCostField()  # type: ignore[assignment]
    low = MeanCostField()  # type: ignore[assignment]
    high = MeanCostField()  # type: ignore[assignment]


class DifferencesSerializer(StrictSerializer):
    answer = MeasureDifferenceSerializer()
    tools = MeasureDifferenceSerializer()
    agents = MeasureDifferenceSerializer()
    sources = MeasureDifferenceSerializer()
    cost_usd = MoneyDifferenceSerializer()
    seconds = MeasureDifferenceSerializer()


class ComparisonSerializer(StrictSerializer):
    before = EvalRunSerializer()
    after = EvalRunSerializer()
    verdict = serializers.ChoiceField(
        FINDINGS, allow_null=True, help_text="Null until both runs have ended."
    )
    advice = serializers.CharField(allow_null=True, help_text="The verdict in plain words.")
    notes = ProblemSerializer(many=True, help_text="What may mislead.")
    differences = DifferencesSerializer()
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="Cases, by change.")


class ComparedCasesQuerySerializer(serializers.Serializer[None]):
    change = serializers.ChoiceField(CHANGES, required=False)
    offset = serializers.IntegerField(min_value=0, default=0)
    limit = serializers.IntegerField(min_value=1, default=Pages.page_size)


class ComparedResultSerializer(StrictSerializer):
    input = serializers.JSONField(source="result.input")
    expected = serializers.JSONField(source="result.expected")
    scores = CaseScoresSerializer(source="result.scores")
    trial = TrialSerializer(allow_null=True, help_text="The repeat that best shows the change.")


class WordsSerializer(StrictSerializer):
    kind = serializers.CharField(help_text="same, removed or added.")
    text = serializers.CharField()


class ComparedCaseSerializer(StrictSerializer):
    case = serializers.IntegerField(allow_null=True, help_text="Null if it has been deleted.")
    name = serializers.CharField()
    change = serializers.ChoiceField(CHANGES)
    before = ComparedResultSerializer(allow_null=True)
    after = ComparedResultSerializer(allow_null=True)
    diff = WordsSerializer(many=True, allow_null=True, help_text="Of the two trials' answers.")


class ComparedCasesSerializer(StrictSerializer):
    results = ComparedCaseSerializer(many=True)
    next = serializers.URLField(allow_null=True)
