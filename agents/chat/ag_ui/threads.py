"""A thread is a conversation of its caller, and an interrupt is one of its approvals."""

from collections.abc import Sequence
from contextlib import suppress
from typing import cast
from uuid import UUID, uuid5

from ag_ui import core as ag
from django.db import transaction
from django.utils import timezone

from agents.chat.ag_ui.place import Place
from agents.chat.ag_ui.requests import verdict_of
from agents.chat.ag_ui.stored import read_record
from agents.chat.ag_ui.teller import Teller
from agents.runs.approvals.deciding import decide
from agents.runs.models import Approval, ApprovalStatus, Conversation
from core.accounts.caller import Caller
from core.database import database_visit
from core.errors import Conflict, Forbidden, Invalid, NotFound

# Stored conversations are found through it, so it never changes.
THREADS = UUID("5b1f6c0e-83a4-4d27-9c55-2e7a90d4b6f1")


@database_visit
def conversation_of(caller: Caller, thread_id: str) -> tuple[UUID, bool]:
    """Its id, and whether it exists yet. The id of one's own conversation names that one."""
    derived = uuid5(THREADS, f"{caller.user_id}:{thread_id}")
    candidates = [derived]
    with suppress(ValueError):
        candidates.append(UUID(thread_id))
    owned = Conversation.objects.visible_to(caller).filter(id__in=candidates)
    found = owned.order_by("created_at").values_list("id", flat=True).first()
    return found or derived, found is not None


@database_visit
def resume(caller: Caller, conversation_id: UUID, entries: Sequence[ag.ResumeEntry]) -> Place:
    """Decides all or none, and returns the place of a client that has seen the interrupts.

    An approval that was settled elsewhere stays as it is, and the stream tells what came of it.
    """
    caller.require_more_than_reading()
    own = Conversation.objects.owned_by(caller).filter(id=conversation_id)
    known = Approval.objects.filter(run__conversation__in=own, run__user=caller.user_id)
    by_id = {str(approval.id): approval for approval in known.filter(is_for_action=False)}
    if unknown := [each.interrupt_id for each in entries if each.interrupt_id not in by_id]:
        raise NotFound(f"This thread has no interrupt “{unknown[0][:80]}”.", field="resume")
    verdicts = {by_id[each.interrupt_id]: verdict_of(each) for each in entries}
    if len(verdicts) < len(entries) or len({approval.run_id for approval in verdicts}) > 1:
        raise Invalid("Answer the interrupts of one run, each once.", field="resume")
    place = _place_when_suspended(caller, list(verdicts))
    with transaction.atomic():
        for approval, verdict in verdicts.items():
            if approval.status != ApprovalStatus.PENDING:
                continue
            if not Approval.objects.visible_to(caller).filter(id=approval.id).exists():
                raise Forbidden(f"The call to {approval} is for its approvers to decide.")
            with suppress(Conflict):
                decide(caller, approval, verdict.approved, verdict.reason)
    return place


def _place_when_suspended(caller: Caller, approvals: Sequence[Approval]) -> Place:
    # Nothing happens in a run between its suspension and the last of the decisions.
    moment = max(approval.decided_at or timezone.now() for approval in approvals)
    run_id = cast(UUID, approvals[0].run_id)  # only a workflow's approval has none
    record = read_record(caller, run_id, until=moment)
    asked = sum(approval.created_at <= moment for approval in record.approvals)
    teller = Teller(Place(run_id, approvals=asked), "")
    for _ in teller.catch_up(record.events):
        pass
    if not any(approval in record.pending for approval in approvals):
        teller.place.notes = 0  # notes bear no time, and a repeat is better than a loss
    teller.place.go_on()
    return teller.place
