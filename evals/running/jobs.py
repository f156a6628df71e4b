"""An eval run's job. Its trials are tasks on the worker's event loop; its thread stores them."""

from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from itertools import starmap

from django.utils import timezone

from agents.runs.rights import by_same_token
from core.errors import AppError, Conflict
from core.jobs import RunningJob, enqueue, job_kind
from core.jobs.running import Stopped
from evals.models import CaseResult, EvalRun, EvalStatus, Trial
from evals.running import records
from evals.running.lanes import LOOK_AGAIN, seat, work_in_lanes
from evals.running.listeners import refresh_cases
from evals.running.players import reference_to_agent, serve_judge
from evals.running.sitting import Sitting
from evals.running.spending import Spending
from evals.running.trials import Examiner


def _fail(error: AppError, eval_run_id: int) -> None:
    records.end(eval_run_id, error)


@job_kind("run_eval", max_attempts=10, on_give_up=_fail, on_retry=records.reopen)
def run_eval(job: RunningJob, eval_run_id: int) -> None:
    """Each attempt runs the trials that are not yet stored."""
    with seat() as is_seated:
        if not is_seated:
            later = timezone.now() + LOOK_AGAIN
            enqueue(run_eval, None, key=str(eval_run_id), not_before=later, eval_run_id=eval_run_id)
            return
        row = records.unfinished(eval_run_id)
        if eval_run := row.select_related("suite", "agent", "judge").first():
            _require_safe_to_repeat(eval_run)
            _begin(job, eval_run)
            _work_through(job, eval_run)
            with job.committing():
                records.end(eval_run_id)


def _require_safe_to_repeat(eval_run: EvalRun) -> None:
    """One that is running before this attempt begins was cut off, with trials under way."""
    was_cut_off = eval_run.status == EvalStatus.RUNNING and eval_run.done < eval_run.total
    if was_cut_off and eval_run.live_tools:
        tools = ", ".join(eval_run.live_tools)
        message = f"It was cut off, and the cases under way may have called {tools}."
        raise Conflict(f"{message} Resume it if they may do so again.", code="interrupted")


def _begin(job: RunningJob, eval_run: EvalRun) -> None:
    if not eval_run.total:
        refresh_cases(by_same_token(job.caller, job.token_id), eval_run.suite)
    with job.committing():
        if not records.unfinished(eval_run.id).update(status=EvalStatus.RUNNING):
            raise Stopped
        if not eval_run.total:
            records.take_cases(eval_run)


def _work_through(job: RunningJob, eval_run: EvalRun) -> None:
    caller = by_same_token(job.caller, job.token_id)
    sitting = Sitting(caller, Spending.resumed(eval_run), eval_run.live_tools)
    examiner = Examiner(sitting, reference_to_agent(eval_run), serve_judge(caller, eval_run))

    def report() -> None:
        sitting.caller = by_same_token(job.caller, job.token_id)
        job.report(eval_run.done, eval_run.total)

    due = starmap(examiner.try_case, _lacking(eval_run))
    store = partial(_store, job, eval_run)
    work_in_lanes(sitting, due, eval_run.concurrency, store=store, report=report)
    if sitting.halt and eval_run.done < eval_run.total:
        raise sitting.halt


def _lacking(eval_run: EvalRun) -> Iterator[tuple[CaseResult, int]]:
    stored = set(Trial.objects.filter(result__eval_run=eval_run).values_list("result", "repeat"))
    results = list(eval_run.results.filter(scores={}))
    repeats = range(1, eval_run.repeats + 1)
    return ((each, n) for each in results for n in repeats if (each.id, n) not in stored)


def _store(
    job: RunningJob, eval_run: EvalRun, trials: list[Trial], spent_usd: Decimal | None
) -> None:
    if not trials and spent_usd == eval_run.cost_usd:
        return
    with job.committing():
        if not records.add_trials(eval_run, trials, spent_usd):
            raise Stopped
    eval_run.done, eval_run.cost_usd = eval_run.done + len(trials), spent_usd
