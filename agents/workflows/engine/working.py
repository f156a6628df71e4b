"""The job that makes one attempt at a step, or goes on with one after a wait or a crash."""

import logging
from contextlib import suppress

from django.db import InterfaceError, OperationalError

from agents.workflows.document.graph import Step
from agents.workflows.engine import advancing, attempts
from agents.workflows.engine.attempts import CHECK_FIRST, Held, Over
from agents.workflows.engine.queueing import STEP_JOB
from agents.workflows.engine.results import as_json, end_row
from agents.workflows.engine.running import RunningStep
from agents.workflows.kinds import InDoubt, InTransaction, Passing, StepFailed, Wait, step_kinds
from agents.workflows.models.run import UNDER_WAY, Attempt, Status, StepRun
from core.errors import AppError, Conflict
from core.jobs import RunningJob, job_kind
from core.jobs.running import Stopped, release_connection

logger = logging.getLogger(__name__)


def _give_up(error: AppError, step: int, number: int) -> None:
    """The job was cancelled, or failed at every try. Its step must not be left to hang."""
    row = StepRun.objects.filter(id=step).first()
    if row is None or (run := advancing.locked_run(row.run_id)) is None:
        return
    row.refresh_from_db()
    if attempt := row.attempt_rows.filter(number=number, status__in=UNDER_WAY).first():
        message = f"{error.message} {CHECK_FIRST}" if attempt.is_sending else error.message
        Held(attempt).fail(StepFailed(message, code=error.code))
    elif row.status == Status.RUNNING and row.attempts == number - 1:
        end_row(row, Status.FAILED, error)
        attempts.after_end(run, row)


def _refuse_retry(step: int, number: int) -> None:
    raise Conflict("Retry the workflow run that this step belongs to.", code="job_not_retryable")


@job_kind(STEP_JOB, on_give_up=_give_up, on_retry=_refuse_retry)
def work_on_step(job: RunningJob, step: int, number: int) -> None:
    unread = ["input", "run__input_json", "run__version__source"]
    rows = StepRun.objects.select_related("run__workflow", "run__version").defer(*unread)
    row = rows.filter(id=step, status__in=UNDER_WAY, attempts__in=[number - 1, number]).first()
    if row is None:
        return
    written = row.run.version.graph.steps[row.name]
    with suppress(Over):
        with job.committing():
            if row.attempts < number:
                attempt = attempts.begin(row.run, row, written)
            else:
                attempt = _taken_up(row, number)
        if attempt.status == Status.RUNNING:
            _work(job, RunningStep(job, row, written, attempt), written)


def _taken_up(row: StepRun, number: int) -> Attempt:
    """Returns it as running, unless it has just had to end."""
    held = Held(row.attempt_rows.get(number=number))
    if held.attempt.is_sending and not held.step.safe_to_repeat:
        held.fail(InDoubt(f"Its worker stopped in the middle of it. {CHECK_FIRST}"))
    elif held.is_overdue and held.step.timeout_seconds:
        held.time_out()
    else:
        held.go_on()
    return held.attempt


def _work(job: RunningJob, step: RunningStep, written: Step) -> None:
    try:
        _run_and_store(job, step, written)
    except Stopped:
        with job.committing():
            if not (held := Held(step.attempt)).is_overdue:
                raise  # the worker is stopping, and another goes on with it
            held.time_out()
    except (Over, OperationalError, InterfaceError):
        raise  # trouble with the database is a crash, which the job's next try sorts out
    except Exception as error:
        failure = error if isinstance(error, AppError) else _unforeseen(step, error)
        with job.committing():
            Held(step.attempt).fail(failure)


def _run_and_store(job: RunningJob, step: RunningStep, written: Step) -> None:
    _ = step.caller  # whatever its kind, no step runs for someone who has lost access
    if step.input is not None:
        step.show_input(step.input)
    release_connection()
    outcome = step_kinds()[written.kind].run(written.keys, step)
    with job.committing():
        if isinstance(outcome, Wait):
            Held(step.attempt).wait(outcome.until)
        else:
            result = as_json(outcome.work() if isinstance(outcome, InTransaction) else outcome)
            Held(step.attempt).succeed(result)


def _unforeseen(step: RunningStep, error: Exception) -> StepFailed:
    logger.error("Step %s of run %s failed", step.row, step.run.id, exc_info=error)
    # Only its type, since the text of an unforeseen error may hold anything.
    said = f"Something went wrong ({type(error).__name__}). The worker's log has the details."
    return InDoubt(f"{said} {CHECK_FIRST}") if step.attempt.is_sending else Passing(said)
