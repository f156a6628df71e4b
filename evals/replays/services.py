"""Starting, cancelling, resuming and deleting a replay."""

from collections.abc import Sequence
from decimal import Decimal
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from agents.models import Agent
from agents.runs.models import Run, RunStatus
from agents.runs.serving import serve
from core.accounts.caller import Caller
from core.errors import AppError, Conflict, Invalid
from core.jobs import enqueue
from evals.models import EvalStatus, Replay, ReplayResult
from evals.replays import tallies
from evals.replays.jobs import replay_runs
from evals.running.players import require_price
from evals.running.starting import check_cap, revision_of, stop_job

MAX_RUNS = 1000


@transaction.atomic
def start_replay(
    caller: Caller,
    agent: Agent,
    *,
    runs: Sequence[UUID] | None = None,
    last: int | None = None,
    revision: int | None = None,
    max_cost_usd: Decimal | None = None,
) -> Replay:
    """Of the `runs` that are named, or of the `last` real ones. No revision is the newest."""
    agent.require_editor(caller)
    if runs is not None and last is None:
        chosen = _named(caller, agent, runs)
    elif last is not None and runs is None:
        chosen = _latest(caller, agent, last)
    else:
        raise Invalid("Give either `runs`, a list of ids, or `last`, a number.")
    replay = Replay(
        agent=agent,
        revision=revision_of(agent, revision),
        started_by_id=caller.user_id,
        total=len(chosen),
        max_cost_usd=max_cost_usd,
    )
    _require_runnable(caller, replay)
    replay.save()
    ReplayResult.objects.bulk_create(ReplayResult(replay=replay, original_id=id) for id in chosen)
    _queue(caller, replay)
    return replay


@transaction.atomic
def cancel_replay(caller: Caller, replay: Replay) -> None:
    """It fails as `cancelled`, and keeps the results that it had."""
    replay.agent.require_editor(caller)
    error = AppError(f"Cancelled by {caller.username}.", code="cancelled")
    if not tallies.end(replay.id, error):
        raise Conflict("This replay has already ended.", code="replay_ended")
    stop_job(replay_runs, replay.id, error)


@transaction.atomic
def resume_replay(caller: Caller, replay: Replay, max_cost_usd: Decimal | None = None) -> None:
    """Replays, as the caller, the runs that have no result. It may be given a new cap."""
    replay.agent.require_editor(caller)
    replay.refresh_from_db(from_queryset=Replay.objects.select_for_update(no_key=True))
    if replay.status != EvalStatus.FAILED:
        message = "Only a replay that failed or was cancelled can be resumed."
        raise Conflict(message, code="replay_not_resumable")
    if max_cost_usd is not None:
        replay.max_cost_usd = max_cost_usd
    _require_runnable(caller, replay)
    replay.save(update_fields=["max_cost_usd"])
    tallies.reopen(replay.id)
    _queue(caller, replay)


@transaction.atomic
def delete_replay(caller: Caller, replay: Replay) -> None:
    """Stops it, if it is going. The runs that it made stay, as the record of what was spent."""
    replay.agent.require_editor(caller)
    for row in Replay.objects.filter(id=replay.id).select_for_update():  # so no result is added
        row.delete()
    stop_job(replay_runs, replay.id, AppError(f"Deleted by {caller.username}.", code="cancelled"))


def real_runs(caller: Caller, agent: Agent) -> QuerySet[Run]:
    """Those that `last` counts, newest first."""
    runs = Run.objects.visible_to(caller).live()
    return runs.filter(agent=agent, parent=None, status=RunStatus.SUCCEEDED)


def _require_runnable(caller: Caller, replay: Replay) -> None:
    agent = serve(caller, replay.reference, with_tools=False)
    if replay.max_cost_usd is not None:
        check_cap(replay.max_cost_usd)
        require_price(agent.endpoint)


def _queue(caller: Caller, replay: Replay) -> None:
    enqueue(replay_runs, caller, subject=replay.reference, key=str(replay.id), replay_id=replay.id)


def _latest(caller: Caller, agent: Agent, count: int) -> list[UUID]:
    if not 1 <= count <= MAX_RUNS:
        raise Invalid(f"Choose from 1 to {MAX_RUNS:,}.", field="last")
    if ids := list(real_runs(caller, agent).values_list("id", flat=True)[:count]):
        return ids
    raise Conflict(
        f"The agent {agent.name} has no real runs to replay yet."
        " Ask it something in the chat first.",
        code="no_runs",
    )


def _named(caller: Caller, agent: Agent, ids: Sequence[UUID]) -> list[UUID]:
    if not 1 <= len(ids) <= MAX_RUNS:
        raise Invalid(f"Name from 1 to {MAX_RUNS:,}.", field="runs")
    readable = Run.objects.visible_to(caller).filter(agent=agent, id__in=ids)
    if unknown := set(ids) - set(readable.values_list("id", flat=True)):
        raise Invalid(f"The agent {agent.name} has no run “{min(unknown)}”.", field="runs")
    return list(dict.fromkeys(ids))
