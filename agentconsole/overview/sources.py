"""The tables that figures come from, and what each adds up to."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from typing import Any

from django.db.migrations.recorder import MigrationRecorder
from django.db.models import (
    BigIntegerField,
    Case,
    DateField,
    F,
    FloatField,
    Func,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    TextField,
    Value,
    When,
)
from django.db.models.expressions import RawSQL
from django.db.models.functions import Coalesce

from agentconsole.overview.adding import Source
from agentconsole.overview.figures import STORED
from agentconsole.overview.models import Share, Subtotal, Tally
from agents.runs.models import Feedback, Rating, Run, RunStatus
from agents.spending.models import Charge

# Every source has these, and `day`.
COLUMNS = {"agent": "agent_name", "model": "model", "person": "user__username"}
OF_A_RUN: dict[str, Any] = {
    "agent_id": BigIntegerField(),
    "agent_name": TextField(),
    "model": TextField(),
}
_OF_SUMS = {name: name for name in STORED}


def of_agents(ids: Iterable[int]) -> Q:
    """As one value: the ORM would take long over thousands."""
    return Q(agent_id__in=RawSQL("SELECT unnest(%s::bigint[])", [f"{{{','.join(map(str, ids))}}}"]))


def tallies(first: date, end: date) -> Source:
    return Source(Tally.objects.filter(day__gte=first, day__lt=end), _OF_SUMS)


def subtotals(shares: Iterable[Share], by: str, first: date, end: date) -> Source:
    rows = Subtotal.objects.filter(share__in=shares, by=by, is_running=False)
    return Source(rows.filter(day__gte=first, day__lt=end), _OF_SUMS)


def running_totals(shares: Iterable[Share], by: str, monday: date) -> Source:
    rows = Subtotal.objects.filter(share__in=shares, by=by, is_running=True)
    return Source(rows.filter(day=monday), _OF_SUMS)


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
        "runs": Value(1),
        "errors": _where(Q(status__in=[RunStatus.FAILED, RunStatus.INTERRUPTED])),
        "timed_runs": _where(is_timed),
        "total_seconds": _where(is_timed, seconds),
        "slowest_seconds": _where(is_timed, seconds),
        "known_cost_usd": _where(is_uncharged, "cost_usd"),
        "unpriced_calls": _where(is_uncharged & Q(cost_usd=None, input_tokens__gt=0)),
    }
    return Source(_on_days(Run.objects.live(), "started_at", first, end), measures)


def charges(first: date, end: date) -> Source:
    measures = {"known_cost_usd": "cost_usd", "unpriced_calls": _where(Q(cost_usd=None))}
    return Source(_on_days(Charge.objects.all(), "created_at", first, end), measures)


def feedback(first: date, end: date) -> Source:
    """It can be changed at any time, so it is never tallied. Only the newest reads its run."""
    run = Run.objects.filter(id=OuterRef("run_id")).order_by()
    of_its_run = {
        name: Coalesce(f"label__{name}", Subquery(run.values(name)), output_field=kind)
        for name, kind in OF_A_RUN.items()
    }
    measures = {f"thumbs_{rating}": _where(Q(rating=rating)) for rating in Rating.values}
    given = Feedback.objects.annotate(**of_its_run)
    return Source(_on_days(given, "given_at", first, end), measures)


def _where(condition: Q, value: Any = 1) -> Case:
    return Case(When(condition, then=value))


def _on_days(rows: QuerySet[Any], column: str, first: date, end: date) -> QuerySet[Any]:
    since, until = (datetime.combine(day, time.min, UTC) for day in (first, end))
    within = rows.filter(**{f"{column}__gte": since, f"{column}__lt": until})
    # Not TruncDate, for which PostgreSQL looks the zone's name up again in each row.
    in_utc = "(%(expressions)s AT TIME ZONE interval '0')::date"
    return within.annotate(day=Func(column, template=in_utc, output_field=DateField()))
