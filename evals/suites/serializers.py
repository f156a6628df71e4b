from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from agents.models import Agent
from core.accounts.models import Organization
from core.api.schema import ProblemSerializer
from core.api.serializers import Reference, RowSerializer, StrictSerializer
from core.errors import Invalid
from core.parsing import parse_json
from evals.models import Case, Suite
from evals.suites.files.roles import Role
from evals.suites.services import columns_of

PREVIEWED = 5


class SuiteSerializer(RowSerializer[Suite]):
    agent = Reference(Agent, help_text="One that you may edit.")
    judge = Reference(Agent, required=False, allow_null=True, help_text="One that you may use.")
    owner = serializers.CharField(source="owner.username", read_only=True)
    organization = Reference(
        Organization, required=False, allow_null=True, help_text="If new, by default its agent's."
    )
    case_count = serializers.IntegerField(read_only=True)

    class Meta:
        model = Suite
        fields = [
            *("id", "name", "description", "agent", "judge", "live_tools"),
            *("concurrency", "max_cost_usd", "dataset"),
            *("organization", "owner", "case_count", "created_at"),
        ]
        read_only_fields = ["created_at"]


class CaseSerializer(RowSerializer[Case]):
    """Only presents. What is written is parsed as a `CaseShape`."""

    class Meta:
        model = Case
        fields = ["id", "name", "input", "expected", "metadata", "source_run", "created_at"]


class CaseFileSerializer(StrictSerializer):
    file = serializers.FileField(help_text="JSONL, JSON, CSV, TSV or a workbook.")
    columns = serializers.CharField(
        required=False,
        help_text=f"A JSON object that gives columns their roles: {', '.join(Role.values)}.",
    )

    def validate_columns(self, written: str) -> Any:
        try:
            if isinstance(chosen := parse_json(written), dict):
                return chosen
        except Invalid:
            pass
        raise serializers.ValidationError('Write a JSON object, such as {"Frage": "input"}.')


class ReplacedCasesSerializer(StrictSerializer):
    ids = serializers.ListField(child=serializers.IntegerField(), help_text="In the order sent.")
    notes = ProblemSerializer(many=True, help_text="On how a file was read.")


class AddedCasesSerializer(ReplacedCasesSerializer):
    created = serializers.IntegerField()


class FileColumnSerializer(StrictSerializer):
    name = serializers.CharField()
    role = serializers.CharField()
    example = serializers.CharField()


class FilePreviewSerializer(StrictSerializer):
    count = serializers.SerializerMethodField(help_text="The cases that were read.")
    columns = FileColumnSerializer(many=True)
    cases = serializers.SerializerMethodField(help_text=f"The first {PREVIEWED}.")
    notes = ProblemSerializer(many=True)
    problems = serializers.ListField(
        child=serializers.CharField(), help_text="With any, the file would be refused."
    )

    def get_count(self, reading: Any) -> int:
        return len(reading.cases)

    @extend_schema_field(serializers.ListField(child=serializers.DictField()))
    def get_cases(self, reading: Any) -> Any:
        return [columns_of(case) for case in reading.cases[:PREVIEWED]]
