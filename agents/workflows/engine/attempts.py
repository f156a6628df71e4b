"""The life of an attempt in the database: it begins, waits, goes on, and ends once."""

import logging
from datetime import datetime, timedelta

from django.db import OperationalError, transaction
from django.utils import timezone

from agents.workflows.document.graph import Step
from agents.workflows.engine import advancing, fanning
from agents.workflows.engine.queueing import queue_next_attempt, wake
from agents.workflows.engine.results import end_row, problem_of, set_result
from agents.workflows.kinds import InDoubt, Passing, StepFailed, step_kinds
from agents.workflows.models.run import Attempt, Status, StepRun, WorkflowRun
from core.errors import AppError
from core.jobs.attempts import LONGEST_BACKOFF, backoff

logger = logging.getLogger(__name__)

CHECK_FIRST = "Whether it took effect is unknown. Check before you retry."


class Over(Exception):
    """Something else has ended the attempt: a cancel, its timeout, or the deletion of its run."""


class Held:
    """An attempt that is under way, with its step and its locked run. Make it in a transaction."""

    def __init__(self, attempt: Attempt) -> None:
        run = advancing.locked_run(attempt.run_id)
        stored = Attempt.objects.under_way().filter(id=attempt.id).select_related("step_run")
        held = stored.select_for_update(no_key=True, of=["self"]).first()
        if not (run and held and held.step_run):
            raise Over
        self.run, self.attempt, self.row = run, held, held.step_run
        self.step = run.version.graph.steps[held.step]

    @property
    def is_overdue(self) -> bool:
        return bool(self.attempt.deadline and self.attempt.deadline <= timezone.now())

    def wait(self, until: datetime | None) -> None:
        self.attempt.is_sending = False
        if self.step.timeout_seconds is None:
            self.attempt.deadline = None
        self._move_to(Status.WAITING)
        if until:
            wake(self.attempt, until)

    def go_on(self) -> None:
        if self.step.timeout_seconds is None:
            self.attempt.deadline = _deadline_of(self.step)
        self._move_to(Status.RUNNING)

    def succeed(self, result_json: str) -> None:
        set_result(self.row, result_json)
        close(self.attempt, Status.SUCCEEDED)
        end_row(self.row, Status.SUCCEEDED)
        after_end(self.run, self.row)

    def fail(self, error: AppError) -> None:
        close(self.attempt, Status.FAILED, error)
        if isinstance(error, InDoubt):
            may_repeat = self.step.safe_to_repeat
        else:
            may_repeat = getattr(error, "retryable", False)
        if may_repeat and self.row.retries_used < self.step.retries:
            self._try_again(error)
        else:
            end_row(self.row, Status.FAILED, error)
            after_end(self.run, self.row)

    def time_out(self) -> None:
        seconds = _timeout_of(self.step)
        message = f"It did not finish within {seconds:g} s."
        if self.attempt.status == Status.WAITING:  # to wait again would only put off the answer
            self.fail(StepFailed(message, code="timeout"))
            wake(self.attempt)  # so that its job leaves the queue
        elif self.attempt.is_sending:
            self.fail(InDoubt(f"{message} {CHECK_FIRST}", code="timeout"))
        else:
            self.fail(Passing(message, code="timeout"))

    def _try_again(self, error: AppError) -> None:
        row = self.row
        row.retries_used += 1
        row.error = problem_of(error)
        row.save(update_fields=["retries_used", "error"])
        asked = min(getattr(error, "retry_after_seconds", None) or 0, LONGEST_BACKOFF.seconds)
        delay = max(backoff(row.retries_used), timedelta(seconds=asked))
        self._show(Status.RUNNING)
        queue_next_attempt(row, timezone.now() + delay)

    def _move_to(self, status: Status) -> None:
        self.attempt.status = status
        self.attempt.save(update_fields=["status", "is_sending", "deadline"])
        self._show(status)

    def _show(self, status: Status) -> None:
        if self.row.status != status:
            self.row.status = status
            self.row.save(update_fields=["status"])
            if self.row.index is not None:
                fanning.show_waiting(fanning.whole_of(self.row))
            advancing.show_waiting(self.run)


def begin(run: WorkflowRun, row: StepRun, step: Step) -> Attempt:
    """Raises Over unless the step is still due this attempt."""
    due = StepRun.objects.filter(id=row.id, status=Status.RUNNING, attempts=row.attempts)
    if not due.update(attempts=row.attempts + 1):
        raise Over
    row.attempts += 1
    return Attempt.objects.create(
        step_run=row,
        run_id=run.id,
        workflow_id=run.workflow_id,
        workflow_name=run.workflow.name,
        user_id=run.user_id,
        step=row.name,
        index=row.index,
        kind=step.kind,
        number=row.attempts,
        deadline=_deadline_of(step),
    )


def close(attempt: Attempt, status: Status, error: AppError | None = None) -> None:
    attempt.status, attempt.finished_at = status, timezone.now()
    attempt.error = problem_of(error) if error else None
    attempt.save(update_fields=["status", "finished_at", "error"])
    if status != Status.SUCCEEDED and attempt.started:
        _abandon(attempt)


def after_end(run: WorkflowRun, row: StepRun) -> None:
    whole = row if row.index is None else fanning.count_ended(row)
    if whole.finished_at:
        advancing.advance(run)
    elif Status.WAITING in (whole.status, run.status):
        advancing.show_waiting(run)


def _abandon(attempt: Attempt) -> None:
    try:
        with transaction.atomic():
            step_kinds()[attempt.kind].abandon(attempt)
    except OperationalError:
        raise  # the database's trouble passes, and whoever asked asks again
    except Exception:
        logger.exception("Attempt %s ends, though what it started was not stopped", attempt.id)


def _timeout_of(step: Step) -> float:
    return step.timeout_seconds or step_kinds()[step.kind].default_timeout_seconds


def _deadline_of(step: Step) -> datetime:
    return timezone.now() + timedelta(seconds=_timeout_of(step))
