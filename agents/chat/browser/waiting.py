"""Keeps a page up with a run that waits, whoever decides, cancels or expires it, and wherever."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from uuid import UUID

from agents.chat.browser import frames
from agents.chat.browser.approvals import cards_of
from agents.runs.models import Approval, ApprovalStatus, RunStatus
from core.accounts.caller import Caller
from core.database import database_visit

LOOK_SECONDS = 2


async def approvals_while_waiting(
    caller: Caller, run_id: UUID, leg: int, nudge: asyncio.Event
) -> AsyncGenerator[frames.Frame, None]:
    """The run's approvals, again whenever one is settled, until the run no longer waits."""
    told = None
    while (pending := await _count_pending(run_id, leg)) is not None:
        if pending != told:
            told = pending
            for frame in await _read_approvals(caller, run_id):
                yield frame
        with suppress(TimeoutError):
            await asyncio.wait_for(nudge.wait(), LOOK_SECONDS)
        nudge.clear()


@database_visit
def _count_pending(run_id: UUID, leg: int) -> int | None:
    """None once the run has gone on or ended."""
    waiting = Approval.objects.filter(run=run_id, run__status=RunStatus.WAITING, run__leg=leg)
    statuses = list(waiting.values_list("status", flat=True))
    return statuses.count(ApprovalStatus.PENDING) if statuses else None


@database_visit
def _read_approvals(caller: Caller, run_id: UUID) -> list[frames.Frame]:
    cards = cards_of(caller, Approval.objects.filter(run=run_id).reverse())
    return [frames.approval(card) for card in cards]
