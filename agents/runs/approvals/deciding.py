"""Each approval is settled once, by a person or by the clock, under the lock of what asked."""

from django.db import transaction
from django.utils import timezone

from agents.runs.actions.firing import go_on_with_action
from agents.runs.approvals.origins import ORIGINS
from agents.runs.approvals.resuming import queue_resumption
from agents.runs.models import Approval, ApprovalStatus, Run
from core.accounts.caller import Caller
from core.accounts.models import AuditEntry
from core.errors import Conflict, Invalid, NotFound
from core.text import storable

MAX_REASON_CHARS = 2000


def decide(caller: Caller, approval: Approval, approve: bool, reason: str = "") -> Approval:
    """Returns it as decided. The run goes on in a worker once none of its approvals is pending."""
    reason = storable(reason).strip()
    if len(reason) > MAX_REASON_CHARS:
        raise Invalid(f"Keep it to {MAX_REASON_CHARS} characters.", field="reason")
    with transaction.atomic():
        run = _lock(approval)
        stored = Approval.objects.visible_to(caller).filter(id=approval.id).first()
        if stored is None:
            raise NotFound(f"There is no approval “{approval.id}”.")
        if stored.status == ApprovalStatus.PENDING:
            if stored.expires_at > timezone.now():
                status = ApprovalStatus.APPROVED if approve else ApprovalStatus.DENIED
                _settle(run, stored, status, caller.username, reason)
                return stored
            _settle(run, stored, ApprovalStatus.EXPIRED)
    raise Conflict(f"This approval is already {stored.status}.", code="already_decided")


def expire_overdue() -> None:
    overdue = Approval.objects.filter(status=ApprovalStatus.PENDING, expires_at__lte=timezone.now())
    for approval in overdue.only("run"):
        with transaction.atomic():
            run = _lock(approval)
            if stored := overdue.filter(id=approval.id).first():
                _settle(run, stored, ApprovalStatus.EXPIRED)


def _lock(approval: Approval) -> Run | None:
    """Its run, which is returned, or the approval itself if it has none."""
    if approval.run_id is None:
        Approval.objects.select_for_update(no_key=True).filter(id=approval.id).first()
        return None
    runs = Run.objects.defer("context_json").select_for_update(no_key=True)
    return runs.filter(id=approval.run_id).first()


def _settle(
    run: Run | None, approval: Approval, status: ApprovalStatus, by: str = "", reason: str = ""
) -> None:
    approval.status, approval.reason = status, reason
    approval.decided_by, approval.decided_at = by, timezone.now()
    approval.save(update_fields=["status", "reason", "decided_by", "decided_at"])
    AuditEntry.objects.create(
        actor=by,
        action=AuditEntry.Action.UPDATE,
        kind="approval",
        subject_id=str(approval.id),
        subject=f"{approval}, in run {approval.run_id or approval.origin_id}",
        changes={"status": [ApprovalStatus.PENDING, status]}
        | ({"reason": ["", reason]} if reason else {}),
    )
    if run is None:
        ORIGINS[approval.origin_kind].on_settled(approval)
    elif approval.is_for_action:
        go_on_with_action(run, approval)
    elif not run.approvals.filter(status=ApprovalStatus.PENDING).exists():
        queue_resumption(run)
