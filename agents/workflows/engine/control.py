"""Cancelling a run, and retrying it from where it stopped. Whoever may read it may do both."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from agents.workflows.engine.advancing import advance, end_run, locked_run
from agents.workflows.engine.attempts import CHECK_FIRST, close
from agents.workflows.engine.queueing import wake
from agents.workflows.engine.results import problem_of
from agents.workflows.models.run import UNFINISHED, Attempt, Status, StepRun, WorkflowRun
from core.accounts.caller import Caller
from core.accounts.models import AuditEntry
from core.errors import AppError, Conflict, NotFound


@transaction.atomic
def cancel_run(caller: Caller, run: WorkflowRun) -> None:
    locked = _locked_for(caller, run)
    if not locked.can_cancel:
        raise Conflict("This run has already ended.", code="run_finished")
    _audit(caller, locked, Status.CANCELLED)
    stop_run(locked, f"Cancelled by {caller.username}.")


@transaction.atomic
def stop_run(run: WorkflowRun, message: str) -> None:
    """Cancels it, unless it has ended. A step that is running can commit nothing more."""
    locked = locked_run(run.id)
    if locked is None or not locked.can_cancel:
        return
    error = AppError(message, code="cancelled")
    # First, because this waits for an attempt that is just beginning, which is then seen below.
    unfinished = locked.step_runs.filter(status__in=UNFINISHED)
    unfinished.update(status=Status.CANCELLED, finished_at=timezone.now(), error=None)
    for attempt in Attempt.objects.under_way().filter(run_id=run.id).select_for_update(no_key=True):
        said = (
            AppError(f"{message} {CHECK_FIRST}", code=error.code) if attempt.is_sending else error
        )
        StepRun.objects.filter(id=attempt.step_run_id or 0).update(error=problem_of(said))
        was_waiting = attempt.status == Status.WAITING
        close(attempt, Status.CANCELLED, said)
        if was_waiting:
            wake(attempt)  # so that its job leaves the queue
    end_run(locked, Status.CANCELLED, error)


@transaction.atomic
def retry_run(caller: Caller, run: WorkflowRun) -> None:
    """What succeeded stays. It keeps its version, and acts as the same person."""
    locked = _locked_for(caller, run)
    if not locked.can_retry:
        raise Conflict("Only a failed or cancelled run can be retried.", code="run_not_retryable")
    _audit(caller, locked, Status.RUNNING)
    undone = Q(status__in=[Status.FAILED, Status.CANCELLED]) | Q(skipped_because="failure")
    locked.step_runs.filter(undone).update(
        status=Status.PENDING,
        skipped_because="",
        error=None,
        finished_at=None,
        retries_used=0,
        items_failed=0,
    )
    if caller.user_id == locked.user_id:  # the old token's revocation may be why it failed
        locked.token_id = caller.token_id
    locked.status, locked.error, locked.finished_at = Status.RUNNING, None, None
    locked.save(update_fields=["status", "error", "finished_at", "token_id"])
    advance(locked)


def _locked_for(caller: Caller, run: WorkflowRun) -> WorkflowRun:
    is_visible = WorkflowRun.objects.visible_to(caller).filter(id=run.id).exists()
    if is_visible and (locked := locked_run(run.id)):
        return locked
    raise NotFound(f"There is no workflow run “{run.id}”.")


def _audit(caller: Caller, run: WorkflowRun, status: Status) -> None:
    AuditEntry.objects.create(
        actor=caller.username,
        action=AuditEntry.Action.UPDATE,
        kind="workflow run",
        subject_id=str(run.id),
        subject=str(run),
        changes={"status": [run.status, status]},
    )
