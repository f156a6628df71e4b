"""Has a person decide for a step, in the same inbox as for an agent's guarded call."""

from typing import Any

from django.db.models.functions import Now

from agents.runs.approvals.asking import store_approvals
from agents.runs.models import Approval, ApprovalStatus
from agents.workflows.approvals import ORIGIN
from agents.workflows.engine.running import RunningStep
from agents.workflows.kinds import StepFailed
from agents.workflows.models.run import Attempt
from core.accounts.models import Organization


def ask(step: RunningStep, approvers: str | None, seconds: float | None, **asked: Any) -> None:
    """The step is woken once it is settled. If `approvers` has been deleted, admins decide."""
    organization = Organization.objects.filter(name=approvers).first() if approvers else None
    approval = Approval(
        origin_kind=ORIGIN,
        origin_id=step.run.id,
        origin_name=f"{step.run.workflow.name} › {step.row}",  # noqa: RUF001
        origin_user_id=step.run.user_id,
        approver_id=None if approvers else step.run.user_id,
        approvers=organization,
        **asked,
    )
    with step.committing():
        store_approvals([approval], seconds)
        step.remember(approval=str(approval.id))


def asked_for(step: RunningStep) -> Approval | None:
    id = step.started.get("approval")
    return Approval.objects.get(id=id) if id else None


def refusal_of(approval: Approval) -> StepFailed:
    message = "Nobody approved it in time. Retry the run to ask again."
    if approval.status == ApprovalStatus.DENIED:
        reason = f" The reason given: {approval.reason}" if approval.reason else ""
        message = f"{approval.decided_by} denied it.{reason}"
    return StepFailed(message, code=f"approval_{approval.status}")


def withdraw(attempt: Attempt) -> None:
    if id := attempt.started.get("approval"):
        pending = Approval.objects.filter(id=id, status=ApprovalStatus.PENDING)
        pending.update(status=ApprovalStatus.WITHDRAWN, decided_at=Now())
