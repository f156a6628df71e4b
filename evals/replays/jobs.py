"""A replay's job, which goes as an eval run's does and keeps to the same rate limits."""

from dataclasses import replace
from decimal import Decimal

from django.utils import timezone

from agents.runs.rights import by_same_token
from agents.runs.serving import serve
from core.errors import AppError
from core.jobs import RunningJob, enqueue, job_kind
from core.jobs.running import Stopped
from evals.models import EvalStatus, Replay, ReplayOutcome, ReplayResult
from evals.replays import tallies
from evals.replays.offering import Listings
from evals.replays.playing import Player
from evals.running.lanes import LOOK_AGAIN, seat, work_in_lanes
from evals.running.sitting import Sitting
from evals.running.spending import Spending

LANES = 8


def _fail(error: AppError, replay_id: int) -> None:
    tallies.end(replay_id, error)


@job_kind("replay_runs", max_attempts=10, on_give_up=_fail, on_retry=tallies.reopen)
def replay_runs(job: RunningJob, replay_id: int) -> None:
    """Each attempt replays the runs whose results are not yet stored."""
    with seat() as is_seated:
        if not is_seated:
            later = timezone.now() + LOOK_AGAIN
            enqueue(replay_runs, None, key=str(replay_id), not_before=later, replay_id=replay_id)
            return
        with job.committing():
            tallies.unfinished(replay_id).update(status=EvalStatus.RUNNING)
        if replay := tallies.unfinished(replay_id).select_related("agent").first():
            _work_through(job, replay)
            with job.committing():
                tallies.end(replay_id)


def _work_through(job: RunningJob, replay: Replay) -> None:
    sitting = Sitting(by_same_token(job.caller, job.token_id), Spending.resumed(replay))
    agent = replace(serve(sitting.caller, replay.reference), servers=())
    player = Player(sitting, agent, Listings.of(agent.spec))

    def store(results: list[ReplayResult], spent_usd: Decimal | None) -> None:
        if results or spent_usd != replay.cost_usd:
            with job.committing():
                if not tallies.add_results(replay, results, spent_usd):
                    raise Stopped

    def report() -> None:
        sitting.caller = by_same_token(job.caller, job.token_id)
        job.report(replay.done, replay.total)

    due = list(replay.results.filter(outcome=ReplayOutcome.PENDING))
    work_in_lanes(sitting, map(player.play, due), LANES, store=store, report=report)
    if sitting.halt and replay.done < replay.total:
        raise sitting.halt
