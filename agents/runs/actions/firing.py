"""Fires a run's chained action once. Only a person ever has it fired again."""

from typing import Any
from uuid import UUID

from django.db import models, transaction
from django.db.models.functions import Now

from agents.models import ActionKind
from agents.runs.actions import targets
from agents.runs.approvals.asking import store_approvals
from agents.runs.approvals.reopening import refusal_of
from agents.runs.models import ActionStatus, Approval, ApprovalStatus, FiredAction, Run
from agents.runs.spans import first_span_of
from agents.spec import ActionSpec
from core.accounts.caller import Caller
from core.errors import AppError, Conflict, NotFound
from core.jobs import RunningJob, enqueue, job_kind
from core.text import storable
from core.tracing.spans import within
from providers.tools.invoke import MAX_RESULT_CHARS

IN_DOUBT = "It was interrupted, and whether it took effect is unknown. Check before you retry."


def queue_action(caller: Caller, run_id: UUID, spec: ActionSpec) -> None:
    """Call this in the transaction that stores the run's success."""
    target = f"{spec.server}.{spec.target}" if spec.server else spec.target
    FiredAction.objects.create(
        run_id=run_id,
        kind=spec.kind,
        target=target,
        server_id=spec.server_id,
        token_id=caller.token_id,
    )
    _enqueue(caller, str(run_id), target)


@transaction.atomic
def retry_action(caller: Caller, run: Run) -> None:
    """Whoever may read the run may retry. It still fires as the run's caller."""
    action = action_of(caller, run)
    _queue_again(str(run.id), caller.token_id)
    _enqueue(run.user.caller, str(run.id), action.target)


def go_on_with_action(run: Run, settled: Approval) -> None:
    """Call this in the transaction that settles the action's approval."""
    waiting = _in(str(run.id), ActionStatus.WAITING)
    if settled.status != ApprovalStatus.APPROVED:
        problem = {"code": f"approval_{settled.status}", "message": refusal_of(settled)}
        _end(waiting, ActionStatus.FAILED, error=problem)
    elif waiting.update(status=ActionStatus.QUEUED):
        _enqueue(run.user.caller, str(run.id), f"{settled.server}.{settled.tool}")


def action_of(caller: Caller, run: Run) -> FiredAction:
    runs = Run.objects.visible_to(caller).filter(id=run.id)
    if action := FiredAction.objects.filter(run__in=runs).first():
        return action
    raise NotFound("This run fired no chained action.")


def _enqueue(caller: Caller, run: str, target: str) -> None:
    enqueue(fire_action, caller, subject=f"{target}, after run {run[:8]}", run=run)


def _queue_again(run: str, token_id: int | None = None) -> None:
    """A retry is asked for anew, so the token that began the run no longer matters."""
    ended = _in(run, ActionStatus.FAILED, ActionStatus.INTERRUPTED)
    afresh = {"error": None, "approval": None, "finished_at": None, "token_id": token_id}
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
    if (action := unfinished.select_related("run", "server", "approval").first()) is None:
        return
    if action.status == ActionStatus.RUNNING:  # an earlier attempt never came back
        raise AppError(IN_DOUBT, code="action_in_doubt")
    caller, queued = job.caller, _in(run, ActionStatus.QUEUED)
    if action.kind in (ActionKind.PG_FUNCTION, ActionKind.WORKFLOW):
        # Its effect commits with the record of it, so it is never in doubt.
        with job.committing():
            if queued.select_for_update().first():
                _end(queued, ActionStatus.SUCCEEDED, result=_fit(targets.carry_out(action, caller)))
        return
    is_tool = action.kind == ActionKind.TOOL
    send = targets.to_tool(action, caller) if is_tool else targets.to_handler(action)
    with job.committing():
        is_ours = queued.update(status=ActionStatus.RUNNING)
    if not is_ours:
        return
    span = first_span_of(action.run)
    try:
        with within(span):
            result = send()
    except targets.Guarded as guarded:
        with job.committing():
            approval = _ask_approval(action, guarded.arguments_json)
            _in(run, ActionStatus.RUNNING).update(status=ActionStatus.WAITING, approval=approval)
    else:
        with job.committing():
            _end(_in(run, ActionStatus.RUNNING), ActionStatus.SUCCEEDED, result=_fit(result))


def _ask_approval(action: FiredAction, arguments_json: str) -> Approval:
    run, bound = action.run, targets.agents_binding(action)
    approvers_id = bound.approvers_id if bound else None
    server, _, tool = action.target.partition(".")
    number = len(run.steps) + 1 + action.retries
    approval = Approval(
        run=run,
        calling_run=run,
        step=number,
        root_step=number,
        is_for_action=True,
        agent_name=run.agent_name,
        server=server,
        tool=tool,
        arguments_json=arguments_json,
        approver_id=None if approvers_id else run.user_id,
        approvers_id=approvers_id,
    )
    store_approvals([approval])
    return approval


def _in(run: str, *statuses: ActionStatus) -> models.QuerySet[FiredAction]:
    return FiredAction.objects.filter(pk=UUID(run), status__in=statuses)


def _end(row: models.QuerySet[FiredAction], status: ActionStatus, **outcome: Any) -> None:
    row.update(status=status, finished_at=Now(), **outcome)


def _fit(text: str) -> str:
    text = storable(text)
    return text if len(text) <= MAX_RESULT_CHARS else f"{text[:MAX_RESULT_CHARS]}\n[Cut here.]"
