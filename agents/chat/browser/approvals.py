"""Approvals as their cards show them, in an answer and in the inbox."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import cast
from uuid import UUID

from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from agents.runs.approvals.deciding import decide
from agents.runs.approvals.origins import ORIGINS
from agents.runs.models import Approval, ApprovalStatus, Run
from core.accounts.caller import Caller
from core.console.pairs import pairs_of
from core.errors import NotFound

OUTCOMES = {
    ApprovalStatus.PENDING: "Needs approval",
    ApprovalStatus.APPROVED: "Approved by {}",
    ApprovalStatus.DENIED: "Denied by {}",
    ApprovalStatus.EXPIRED: "Expired unanswered",
    ApprovalStatus.WITHDRAWN: "Withdrawn",
}


@dataclass(frozen=True, slots=True)
class Card:
    id: UUID
    root: UUID  # the run that waits, an agent's or an origin's
    root_step: int
    asked_by: str
    path: list[str]  # the agents, from the one that was asked down to the one that made the call
    question: str
    tool: str  # empty if it is a question
    arguments: list[list[str]]  # each a name and its value
    status: str
    outcome: str
    reason: str
    may_decide: bool
    waiting_for: str
    created_at: datetime
    expires_at: datetime
    decided_at: datetime | None


def is_open() -> Q:
    """An overdue one stays pending until it is swept, but can no longer be decided."""
    return Q(status=ApprovalStatus.PENDING, expires_at__gt=timezone.now())


def waiting_for(caller: Caller) -> QuerySet[Approval]:
    return Approval.objects.visible_to(caller).filter(is_open())


def decide_by_id(caller: Caller, approval_id: UUID, approve: bool, reason: str) -> Approval:
    if approval := Approval.objects.visible_to(caller).filter(id=approval_id).first():
        return decide(caller, approval, approve, reason)
    raise NotFound("There is no such approval for you to decide.")


def cards_of(caller: Caller, approvals: QuerySet[Approval]) -> list[Card]:
    """The caller must be allowed to see each: as its approver, or as the one who asked."""
    rows = list(approvals.select_related("approver", "approvers", "origin_user"))
    if not rows:
        return []
    theirs = Approval.objects.visible_to(caller).filter(id__in=[row.id for row in rows])
    decidable = set(theirs.values_list("id", flat=True))
    runs = _trees(row.run_id for row in rows if row.run_id)
    return [_card(row, runs, row.id in decidable) for row in rows]


def pages_of(caller: Caller, cards: Iterable[Card]) -> dict[UUID, str]:
    """The console's pages of what asked, as far as the caller may open them."""
    if not caller.is_staff:
        return {}
    ids = {card.root for card in cards}
    runs = Run.objects.visible_to(caller).filter(id__in=ids).values_list("id", flat=True)
    pages = {id: reverse("admin:runs_run_change", args=[id]) for id in runs}
    for origin in ORIGINS.values():
        pages |= origin.pages(caller, ids)
    return pages


def _trees(roots: Iterable[UUID]) -> dict[UUID, Run]:
    ids = set(roots)
    runs = Run.objects.filter(Q(id__in=ids) | Q(root__in=ids)).select_related("user")
    return runs.only("parent", "agent_name", "user__username").in_bulk()


def _card(row: Approval, runs: dict[UUID, Run], may_decide: bool) -> Card:
    chain = [runs[row.calling_run_id]] if row.calling_run_id else []
    while chain and (above := chain[0].parent_id):
        chain.insert(0, runs[above])
    status = ApprovalStatus(row.status)
    if status == ApprovalStatus.PENDING and row.expires_at <= timezone.now():
        status = ApprovalStatus.EXPIRED
    deciders = f"someone in {row.approvers}" if row.approvers else row.approver or "an admin"
    return Card(
        id=row.id,
        root=cast(UUID, row.run_id or row.origin_id),
        root_step=row.root_step,
        asked_by=str(chain[0].user if chain else row.origin_user),
        path=[run.agent_name for run in chain] or [row.origin_name],
        question=_in_plain_sight(row.question),
        tool=_in_plain_sight(f"{row.server}.{row.tool}") if row.tool else "",
        arguments=[list(map(_in_plain_sight, pair)) for pair in pairs_of(row.arguments)],
        status=status,
        outcome=OUTCOMES[status].format(row.decided_by),
        reason=row.reason,
        may_decide=may_decide,
        waiting_for=str(deciders),
        created_at=row.created_at,
        expires_at=row.expires_at,
        decided_at=row.decided_at,
    )


def _in_plain_sight(text: str) -> str:
    """Characters that are unseen, or that reorder their neighbours, become JSON's escapes."""
    return "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)
