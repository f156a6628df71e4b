from typing import Any

from rest_framework import serializers

from core.api.schema import ProblemSerializer
from core.api.serializers import MoneyField, RowSerializer, StrictSerializer
from evals.models import Replay, ReplayOutcome
from evals.replays.services import MAX_RUNS


def _money(**options: Any) -> MoneyField:
    return MoneyField(None, None, allow_null=True, **options)


class ReplayRequestSerializer(StrictSerializer):
    runs = serializers.ListField(
        child=serializers.UUIDField(), required=False, allow_null=True, max_length=MAX_RUNS
    )
    last = serializers.IntegerField(
        required=False, allow_null=True, help_text="In place of `runs`: the latest real ones."
    )
    revision = serializers.IntegerField(
        required=False, allow_null=True, help_text="Left out: the newest."
    )
    max_cost_usd = MoneyField(16, 6, required=False, allow_null=True, help_text="A spending cap.")


class ReplayProgressSerializer(StrictSerializer):
    done = serializers.IntegerField()
    total = serializers.IntegerField()


class ReplaySerializer(RowSerializer[Replay]):
    agent = serializers.CharField(source="agent.name")
    started_by = serializers.CharField(source="started_by.username", allow_null=True)
    progress = ReplayProgressSerializer(source="*")
    max_cost_usd = _money()
    cost_usd = _money(help_text="All that it has spent.")
    cost_before_usd = _money(help_text="Of the originals that came out same or changed.")
    cost_after_usd = _money(help_text="Of their replays.")
    cost_change_usd = _money()
    error = ProblemSerializer(allow_null=True, help_text="Why it could not run to its end.")
    notes = ProblemSerializer(many=True)

    class Meta:
        model = Replay
        fields = [
            *("id", "agent", "revision", "started_by", "status", "progress"),
            *("same", "changed", "diverged", "failed", "skipped"),
            *("max_cost_usd", "cost_usd", "cost_before_usd", "cost_after_usd", "cost_change_usd"),
            *("error", "notes", "created_at", "finished_at"),
        ]


class ReplayedCallSerializer(StrictSerializer):
    name = serializers.CharField()
    arguments = serializers.CharField(help_text="As the model wrote them.")


class DiffPieceSerializer(StrictSerializer):
    kind = serializers.CharField(help_text="`same`, `removed` or `added`.")
    text = serializers.CharField()


class ReplayResultSerializer(StrictSerializer):
    original = serializers.UUIDField(source="result.original_id", allow_null=True)
    run = serializers.UUIDField(source="result.run_id", allow_null=True)
    outcome = serializers.ChoiceField(ReplayOutcome.choices, source="result.outcome")
    reason = ProblemSerializer(allow_null=True, help_text="Why it was skipped, or failed.")
    withheld = serializers.CharField(allow_null=True, help_text="Why its words are left out.")
    question = serializers.CharField(allow_null=True)
    before = serializers.CharField(allow_null=True)
    after = serializers.CharField(allow_null=True)
    diff = DiffPieceSerializer(many=True, allow_null=True, help_text="If it changed.")
    unrecorded_call = ReplayedCallSerializer(
        source="unrecorded", allow_null=True, help_text="At which it diverged."
    )
    calls_left_out = ReplayedCallSerializer(
        source="left_out", many=True, help_text="The original's that were not made again."
    )
    cost_before_usd = _money(source="result.cost_before_usd")
    cost_after_usd = _money(source="result.cost_after_usd")
