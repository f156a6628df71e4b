"""Starting, cancelling, resuming and deleting an eval run."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from django.db import transaction

from agents.models import Agent
from core.accounts.caller import Caller
from core.errors import AppError, Conflict, Invalid
from core.jobs import enqueue
from core.jobs.attempts import give_up
from core.jobs.kinds import JobKind
from core.jobs.models import Job, JobStatus
from core.text import storable
from core.writes import configuring
from evals.models import EvalRun, EvalStatus, Suite
from evals.running import records
from evals.running.jobs import run_eval
from evals.running.players import require_runnable

MAX_REPEATS = 20
MAX_NAME_LENGTH = 200
MAX_CAP_USD = 10**9


@dataclass(frozen=True, slots=True)
class EvalRequest:
    revision: int | None = None  # None is the newest
    model: str = ""  # provider:api_name, in place of the revision's own
    repeats: int = 1
    name: str = ""
    cases: Sequence[int] | None = None  # their ids; None is all of them
    max_cost_usd: Decimal | None = None  # None is the suite's cap


@transaction.atomic
def start_eval(caller: Caller, suite: Suite, request: EvalRequest) -> EvalRun:
    """Refuses at once what could not run, and leaves the rest to a worker."""
    suite.require_editor(caller)
    suite.agent.require_editor(caller)
    _check(suite, request)
    eval_run = EvalRun(
        suite=suite,
        name=storable(request.name).strip(),
        started_by_id=caller.user_id,
        agent=suite.agent,
        revision=revision_of(suite.agent, request.revision),
        model=request.model,
        judge=suite.judge,
        judge_revision=_served_revision(suite.judge) if suite.judge else None,
        live_tools=suite.live_tools,
        repeats=request.repeats,
        only_cases=None if request.cases is None else sorted(set(request.cases)),
        concurrency=suite.concurrency,
        max_cost_usd=suite.max_cost_usd if request.max_cost_usd is None else request.max_cost_usd,
    )
    require_runnable(caller, eval_run)
    eval_run.save()
    if not suite.dataset:  # whose items the job must fetch first
        records.take_cases(eval_run)
    _queue(caller, eval_run)
    return eval_run


@transaction.atomic
def cancel_eval(caller: Caller, eval_run: EvalRun) -> None:
    """It fails as `cancelled`, and keeps the trials that had finished."""
    eval_run.suite.require_editor(caller)
    error = AppError(f"Cancelled by {caller.username}.", code="cancelled")
    if not records.end(eval_run.id, error):
        raise Conflict("This eval run has already ended.", code="eval_run_ended")
    stop_job(run_eval, eval_run.id, error)
    eval_run.refresh_from_db()


@transaction.atomic
def resume_eval(caller: Caller, eval_run: EvalRun, max_cost_usd: Decimal | None = None) -> None:
    """Runs, as the caller, the trials that a failed run lacks. It may be given a new cap."""
    eval_run.suite.require_editor(caller)
    eval_run.agent.require_editor(caller)
    eval_run.refresh_from_db(from_queryset=EvalRun.objects.select_for_update(no_key=True))
    if eval_run.status != EvalStatus.FAILED:
        message = "Only an eval run that failed or was cancelled can be resumed."
        raise Conflict(message, code="eval_run_not_resumable")
    if max_cost_usd is not None:
        check_cap(max_cost_usd)
        eval_run.max_cost_usd = max_cost_usd
    require_runnable(caller, eval_run)
    eval_run.save(update_fields=["max_cost_usd"])
    records.reopen(eval_run.id)
    _queue(caller, eval_run)
    eval_run.refresh_from_db()


def delete_eval(caller: Caller, eval_run: EvalRun) -> None:
    """Stops it, if it is going. The runs that it made stay, as the record of what was spent."""
    eval_run.suite.require_editor(caller)
    error = AppError(f"Deleted by {caller.username}.", code="cancelled")
    with configuring(caller):
        for row in EvalRun.objects.filter(id=eval_run.id).select_for_update():  # no trial is added
            row.delete()
        stop_job(run_eval, eval_run.id, error)


def _check(suite: Suite, request: EvalRequest) -> None:
    if not 1 <= request.repeats <= MAX_REPEATS:
        raise Invalid(f"Choose from 1 to {MAX_REPEATS}.", field="repeats")
    if len(request.name) > MAX_NAME_LENGTH:
        raise Invalid(f"Use at most {MAX_NAME_LENGTH} characters.", field="name")
    if request.max_cost_usd is not None:
        check_cap(request.max_cost_usd)
    if request.cases is None:
        return
    if not request.cases:
        raise Invalid("Name at least one case, or leave this out to run all.", field="cases")
    if unknown := set(request.cases) - set(suite.cases.values_list("id", flat=True)):
        raise Invalid(f"The suite {suite} has no case {min(unknown)}.", field="cases")


def check_cap(cap: Decimal) -> None:
    if not (cap.is_finite() and 0 <= cap <= MAX_CAP_USD):
        raise Invalid(f"Choose from 0 to {MAX_CAP_USD:,} dollars.", field="max_cost_usd")


def revision_of(agent: Agent, asked: int | None) -> int:
    revisions = agent.revisions.all() if asked is None else agent.revisions.filter(number=asked)
    if number := revisions.order_by("-number").values_list("number", flat=True).first():
        return number
    raise Invalid(f"The agent {agent.name} has no revision {asked}.", field="revision")


def _served_revision(agent: Agent) -> int:
    return revision_of(agent, agent.published)


def _queue(caller: Caller, eval_run: EvalRun) -> None:
    subject, key = eval_run.suite.name, str(eval_run.id)
    enqueue(run_eval, caller, subject=subject, key=key, eval_run_id=eval_run.id)


def stop_job(kind: JobKind, work_id: int, error: AppError) -> None:
    """Whoever's job it is: the right to stop it comes from the suite or the agent."""
    jobs = Job.objects.unfinished().filter(kind=kind.name, key=str(work_id))
    for job in jobs:
        give_up(job, jobs, error, JobStatus.CANCELLED)
