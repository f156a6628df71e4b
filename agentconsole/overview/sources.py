"""The tables that figures come from, and what each adds up to."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Count, F, FloatField, Func, Max, Q, QuerySet, Subquery, Sum
from django.db.models.functions import TruncDate

from agentconsole.overview.figures import Figures
from agentconsole.overview.models import Tally
from agents.runs.models import Feedback, Rating, Run, RunStatus
from agents.spending.models import Charge

TALLIED = ["runs", "errors", "timed_runs", "total_seconds", "known_cost_usd", "unpriced_calls"]


@dataclass(frozen=True, slots=True)
class Source:
    rows: QuerySet[Any]
    measures: Mapping[str, Any]  # by the field of Figures that each fills


def add_up(sources: Iterable[Source], *columns: str) -> dict[tuple[Any, ...], Figures]:
    """One query for each source. All have `day`, `agent_id`, `agent_name`, `model` and `user`."""
    totals: dict[tuple[Any, ...], Figures] = defaultdict(Figures)
    for source in sources:
        named = {f"{name}_measured": measure for name, measure in source.measures.items()}
        for row in source.rows.order_by().values_list(*columns).annotate(**named):
            values = zip(source.measures, row[len(columns) :], strict=True)
            totals[row[: len(columns)]].add(Figures(**{name: n for name, n in values if n}))
    return dict(totals)


def tallies(first: date, end: date) -> Source:
    measures = {name: Sum(name) for name in TALLIED} | {"slowest_seconds": Max("slowest_seconds")}
    return Source(Tally.objects.filter(day__gte=first, day__lt=end), measures)


def runs(first: date, end: date) -> Source:
    is_timed = Q(status=RunStatus.SUCCEEDED, leg=0)
    seconds = Func(
        F("finished_at") - F("started_at"),
        template="date_part('epoch', %(expressions)s)",
        output_field=FloatField(),
    )
    # A run from before the ledger has no charges. Its own cost includes its sub-agents'.
    ledger = MigrationRecorder.Migration.objects.filter(app="spending").order_by("applied")
    is_uncharged = Q(started_at__lt=Subquery(ledger.values("applied")[:1]), parent=None)
    measures = {
        "runs": Count("*"),
        "errors": Count("id", filter=Q(status__in=[RunStatus.FAILED, RunStatus.INTERRUPTED])),
        "timed_runs": Count("id", filter=is_timed),
        "total_seconds": Sum(seconds, filter=is_timed),
        "slowest_seconds": Max(seconds, filter=is_timed),
        "known_cost_usd": Sum("cost_usd", filter=is_uncharged),
        "unpriced_calls": Count("id", filter=is_uncharged & Q(cost_usd=None, input_tokens__gt=0)),
    }
    return Source(_on_days(Run.objects.live(), "started_at", first, end), measures)


def charges(first: date, end: date) -> Source:
    measures = {
        "known_cost_usd": Sum("cost_usd"),
        "unpriced_calls": Count("id", filter=Q(cost_usd=None)),
    }
    return Source(_on_days(Charge.objects.all(), "created_at", first, end), measures)


def feedback(first: date, end: date) -> Source:
    """It can be changed at any time, so it is never tallied."""
    of_its_run = {name: F(f"run__{name}") for name in ("agent_id", "agent_name", "model")}
    measures = {
        "thumbs_up": Count("id", filter=Q(rating=Rating.UP)),
        "thumbs_down": Count("id", filter=Q(rating=Rating.DOWN)),
    }
    given = Feedback.objects.annotate(**of_its_run)
    return Source(_on_days(given, "given_at", first, end), measures)


def _on_days(rows: QuerySet[Any], column: str, first: date, end: date) -> QuerySet[Any]:
    since, until = (datetime.combine(day, time.min, UTC) for day in (first, end))
    within = rows.filter(**{f"{column}__gte": since, f"{column}__lt": until})
    return within.annotate(day=TruncDate(column, tzinfo=UTC))
