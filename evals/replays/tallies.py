"""Writes a replay's results as they come, the figures that sum them up, and its end."""

from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.runs.models import Run
from core.errors import AppError
from core.text import storable_json
from evals.models import UNFINISHED, EvalStatus, Replay, ReplayOutcome, ReplayResult

ANSWERED = (ReplayOutcome.SAME, ReplayOutcome.CHANGED)
COUNTED = [outcome.value for outcome in ReplayOutcome if outcome != ReplayOutcome.PENDING]
FILLED_IN = [
    *("run", "outcome", "why_skipped", "diverged_at", "left_out"),
    *("cost_before_usd", "cost_after_usd"),
]


def unfinished(replay_id: int) -> QuerySet[Replay]:
    return Replay.objects.filter(id=replay_id, status__in=UNFINISHED)


def add_results(replay: Replay, results: Sequence[ReplayResult], spent_usd: Decimal | None) -> bool:
    """`spent_usd` is its whole cost so far. False if the replay has ended or is gone."""
    if not unfinished(replay.id).select_for_update(no_key=True).values_list("id"):
        return False
    made = Run.objects.filter(id__in=[result.run_id for result in results])
    kept = set(made.values_list("id", flat=True))  # a conversation may have been deleted since
    for result in results:
        result.run_id = result.run_id if result.run_id in kept else None
    ReplayResult.objects.bulk_update(results, FILLED_IN)
    replay.cost_usd = spent_usd
    _sum_up(replay)
    return True


def _sum_up(replay: Replay) -> None:
    played = replay.results.exclude(outcome=ReplayOutcome.PENDING)
    rows = list(played.values_list("outcome", "cost_before_usd", "cost_after_usd"))
    counts = Counter(outcome for outcome, *_ in rows)
    for outcome in COUNTED:
        setattr(replay, outcome, counts[outcome])
    # One that diverged or failed stopped early, and would make any revision look cheap.
    if answered := [costs for outcome, *costs in rows if outcome in ANSWERED]:
        replay.cost_before_usd, replay.cost_after_usd = map(_total, zip(*answered, strict=True))
    replay.save(update_fields=[*COUNTED, "cost_usd", "cost_before_usd", "cost_after_usd"])


def _total(costs: Iterable[Decimal | None]) -> Decimal | None:
    costs = list(costs)
    return None if None in costs else sum(filter(None, costs), Decimal(0))


@transaction.atomic
def end(replay_id: int, error: AppError | None = None) -> bool:
    """False if it had ended already."""
    replay = unfinished(replay_id).select_for_update(no_key=True).first()
    if replay is None:
        return False
    replay.status = EvalStatus.FAILED if error else EvalStatus.FINISHED
    replay.error = storable_json(error.as_json()) if error else None
    replay.notes, replay.finished_at = _notes_on(replay), timezone.now()
    replay.save()
    return True


def reopen(replay_id: int) -> None:
    failed = Replay.objects.filter(id=replay_id, status=EvalStatus.FAILED)
    failed.update(status=EvalStatus.QUEUED, error=None, finished_at=None, notes=[])


def _notes_on(replay: Replay) -> list[dict[str, str]]:
    """What the counts do not show."""
    noted = replay.results.exclude(run=None).values_list("run__notes", flat=True)
    told = Counter((note["code"], note["message"]) for notes in noted for note in notes)
    fewer = replay.results.filter(outcome__in=ANSWERED).exclude(left_out=[]).count()
    told["calls_left_out", "This revision answered without a call that the original made."] = fewer
    return [
        {"code": code, "message": f"{message} ({count:,} of {replay.total:,} runs)"}
        for (code, message), count in told.items()
        if count
    ]
