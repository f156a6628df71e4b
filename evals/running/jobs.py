"""An eval run's job. Its trials are tasks on the worker's event loop; its thread stores them."""

import asyncio
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import wait
from datetime import timedelta
from decimal import Decimal

from django.utils import timezone

from agents.runs.unattended import submit
from core.errors import AppError
from core.jobs import RunningJob, enqueue, job_kind
from core.jobs.running import Stopped, release_connection
from evals.models import CaseResult, EvalRun, EvalStatus, Trial
from evals.running import records
from evals.running.listeners import refresh_cases
from evals.running.players import reference_to_agent, serve_judge
from evals.running.sitting import Sitting, Void
from evals.running.trials import Examiner
from providers.models import Provider

AT_ONCE = 4  # eval runs in one worker, which has other jobs for the rest of its threads
LOOK_AGAIN = timedelta(seconds=3)
STORE_SECONDS = 0.5

_seats = threading.BoundedSemaphore(AT_ONCE)


def _fail(error: AppError, eval_run_id: int) -> None:
    records.end(eval_run_id, error)


@job_kind("run_eval", max_attempts=10, on_give_up=_fail, on_retry=records.reopen)
def run_eval(job: RunningJob, eval_run_id: int) -> None:
    """Each attempt runs the trials that are not yet stored."""
    if not _seats.acquire(blocking=False):
        enqueue(
            run_eval,
            None,
            key=str(eval_run_id),
            not_before=timezone.now() + LOOK_AGAIN,
            eval_run_id=eval_run_id,
        )
        return
    try:
        row = records.unfinished(eval_run_id)
        if eval_run := row.select_related("suite", "agent", "judge").first():
            _begin(job, eval_run)
            _work_through(job, eval_run)
            with job.committing():
                records.end(eval_run_id)
    finally:
        _seats.release()


def _begin(job: RunningJob, eval_run: EvalRun) -> None:
    if not eval_run.total:
        refresh_cases(job.caller, eval_run.suite)
    with job.committing():
        if not records.unfinished(eval_run.id).update(status=EvalStatus.RUNNING):
            raise Stopped
        if not eval_run.total:
            records.take_cases(eval_run)


def _work_through(job: RunningJob, eval_run: EvalRun) -> None:
    caller = job.caller
    providers = Provider.objects.filter(archived_at=None)
    sitting = Sitting(
        caller, eval_run, dict(providers.values_list("name", "eval_requests_per_minute"))
    )
    examiner = Examiner(sitting, reference_to_agent(eval_run), serve_judge(caller, eval_run))
    finished: deque[Trial] = deque()
    work = submit(_try_all(examiner, _lacking(eval_run), finished, eval_run.concurrency))
    release_connection()
    try:
        while wait([work], STORE_SECONDS).not_done:
            _store(job, eval_run, sitting, finished)
            sitting.caller = job.caller
            job.report(eval_run.done, eval_run.total)
    finally:
        if not work.done():
            submit(_stop(sitting))
            wait([work])
        _store(job, eval_run, sitting, finished)  # which a worker that is stopping still may
    work.result()
    if sitting.halt and eval_run.done < eval_run.total:
        raise sitting.halt


def _lacking(eval_run: EvalRun) -> Iterator[tuple[CaseResult, int]]:
    stored = set(Trial.objects.filter(result__eval_run=eval_run).values_list("result", "repeat"))
    results = list(eval_run.results.filter(scores={}))
    repeats = range(1, eval_run.repeats + 1)
    return ((each, n) for each in results for n in repeats if (each.id, n) not in stored)


async def _try_all(
    examiner: Examiner, due: Iterator[tuple[CaseResult, int]], finished: deque[Trial], lanes: int
) -> None:
    sitting = examiner.sitting

    async def lane() -> None:
        try:
            while not sitting.halt and (trial := next(due, None)):
                finished.append(await examiner.try_case(*trial))
        except Void:
            pass
        except AppError as error:
            sitting.halted(error)
        except Exception:
            sitting.stop()
            raise

    for error in await asyncio.gather(*(lane() for _ in range(lanes)), return_exceptions=True):
        if error:
            raise error


def _store(job: RunningJob, eval_run: EvalRun, sitting: Sitting, finished: deque[Trial]) -> None:
    trials = [finished.popleft() for _ in range(len(finished))]
    spent_usd = submit(_spent(sitting)).result()
    if not trials and spent_usd == eval_run.cost_usd:
        return
    with job.committing():
        if not records.add_trials(eval_run, trials, spent_usd):
            raise Stopped
    eval_run.done, eval_run.cost_usd = eval_run.done + len(trials), spent_usd


async def _spent(sitting: Sitting) -> Decimal | None:
    return sitting.spending.spent_usd


async def _stop(sitting: Sitting) -> None:
    sitting.stop()
