"""Fires a run's chained action once. Only a person ever has it fired again."""

from typing import Any
from uuid import UUID

from django.db import models, transaction
from django.db.models.functions import Now

from agents.models import ActionKind
from agents.runs.actions import targets
from agents.runs.models import ActionStatus, FiredAction, Run
from agents.spec import ActionSpec
from core.accounts.caller import Caller
from core.errors import AppError, Conflict, NotFound
from core.jobs import RunningJob, enqueue, job_kind
from core.text import storable
from providers.tools.invoke import MAX_RESULT_CHARS

IN_DOUBT = "It was interrupted, and whether it took effect is unknown. Check before you retry."


def queue_action(caller: Caller, run_id: UUID, spec: ActionSpec) -> None:
    """Call this in the transaction that stores the run's success."""
    target = f"{spec.server}.{spec.target}" if spec.server else spec.target
    FiredAction.objects.create(
        run_id=run_id, kind=spec.kind, target=target, server_id=spec.server_id
    )
    _enqueue(caller, str(run_id), target)


@transaction.atomic
def retry_action(caller: Caller, run: Run) -> None:
    """Whoever may read the run may retry. It still fires as the run's caller."""
    action = action_of(caller, run)
    _queue_again(str(run.id))
    _enqueue(run.user.caller, str(run.id), action.target)


def action_of(caller: Caller, run: Run) -> FiredAction:
    runs = Run.objects.visible_to(caller).filter(id=run.id)
    if action := FiredAction.objects.filter(run__in=runs).first():
        return action
    raise NotFound("This run fired no chained action.")


def _enqueue(caller: Caller, run: str, target: str) -> None:
    enqueue(fire_action, caller, subject=f"{target}, after run {run[:8]}", run=run)


def _queue_again(run: str) -> None:
    ended = _in(run, ActionStatus.FAILED, ActionStatus.INTERRUPTED)
    afresh: dict[str, Any] = {"error": None, "finished_at": None}
    if not ended.update(status=ActionStatus.QUEUED, retries=models.F("retries") + 1, **afresh):
        message = "Only a failed or interrupted action can be retried."
        raise Conflict(message, code="action_not_retryable")


def _give_up(error: AppError, run: str) -> None:
    if not isinstance(error, targets.ActionFailed):
        doubt = {"code": "action_in_doubt", "message": IN_DOUBT}
        _end(_in(run, ActionStatus.RUNNING), ActionStatus.INTERRUPTED, error=doubt)
    problem = {"code": error.code, "message": _fit(error.message)}
    _end(_in(run, ActionStatus.QUEUED, ActionStatus.RUNNING), ActionStatus.FAILED, error=problem)


@job_kind("chained_action", on_give_up=_give_up, on_retry=_queue_again)
def fire_action(job: RunningJob, run: str) -> None:
    unfinished = _in(run, ActionStatus.QUEUED, ActionStatus.RUNNING)
    if (action := unfinished.select_related("run", "server").first()) is None:
        return
    if action.status == ActionStatus.RUNNING:  # an earlier attempt never came back
        raise AppError(IN_DOUBT, code="action_in_doubt")
    caller, queued = job.caller, _in(run, ActionStatus.QUEUED)
    if action.kind == ActionKind.PG_FUNCTION:
        # Its effect commits with the record of it, so it is never in doubt.
        with job.committing():
            if queued.select_for_update().first():
                _end(queued, ActionStatus.SUCCEEDED, result=_fit(targets.call_function(action)))
        return
    is_tool = action.kind == ActionKind.TOOL
    send = targets.to_tool(action, caller) if is_tool else targets.to_handler(action)
    with job.committing():
        is_ours = queued.update(status=ActionStatus.RUNNING)
    if is_ours:
        result = send()
        with job.committing():
            _end(_in(run, ActionStatus.RUNNING), ActionStatus.SUCCEEDED, result=_fit(result))


def _in(run: str, *statuses: ActionStatus) -> models.QuerySet[FiredAction]:
    return FiredAction.objects.filter(pk=UUID(run), status__in=statuses)


def _end(row: models.QuerySet[FiredAction], status: ActionStatus, **outcome: Any) -> None:
    row.update(status=status, finished_at=Now(), **outcome)


def _fit(text: str) -> str:
    text = storable(text)
    return text if len(text) <= MAX_RESULT_CHARS else f"{text[:MAX_RESULT_CHARS]}\n[Cut here.]"
