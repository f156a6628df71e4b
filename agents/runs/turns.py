"""All that a door does with runs: start one, watch one, cancel one."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from uuid import UUID

from agents.runs import leases, relay, store
from agents.runs.events import RunEvent
from agents.runs.host import this_host
from agents.runs.live import LiveRun
from agents.runs.models import UNFINISHED, Run
from agents.runs.opening import TurnRequest, open_turn
from core.accounts.caller import Caller
from core.database import database_visit
from core.errors import Conflict, NotFound

CANCEL_WAIT_SECONDS = 10


async def start_turn(caller: Caller, request: TurnRequest) -> LiveRun:
    """Starts a run that goes on whether or not anyone reads it. A refusal is an AppError."""
    host = this_host()
    if request.conversation_id:
        # A message sent right after Stop must find the stopped answer stored.
        for run in list(host.runs.values()):
            if run.is_stopping and run.conversation_id == request.conversation_id:
                await asyncio.wait([run.ended])
    with host.admitting():
        run = LiveRun(await database_visit(open_turn)(caller, request))
        host.adopt(run)
    return run


def watch_run(conversation_id: UUID, run_id: UUID, leg: int = 0) -> AsyncGenerator[RunEvent, None]:
    """A run's events from the first, whichever process has it. The last is always RunEnded.

    They are never those of a leg before `leg`. The door must already have checked that its
    caller may see the run.
    """
    run = this_host().runs.get(run_id)
    # A leg that has ended stays here until its last events are relayed.
    return run.feed.read() if run and run.leg >= leg else relay.follow(conversation_id, run_id)


async def cancel_run(caller: Caller, run_id: UUID) -> None:
    """Stops its whole tree. Returns once that has ended, unless its process does not answer."""
    root_id = await _request_cancel(caller, run_id)
    if (run := this_host().runs.get(root_id)) and not run.ended.done():
        run.stop()
        await asyncio.wait([run.ended])
        return
    with suppress(TimeoutError):
        async with asyncio.timeout(CANCEL_WAIT_SECONDS):
            while not await database_visit(store.stored_ending)(root_id):  # noqa: ASYNC110
                await asyncio.sleep(relay.BATCH_SECONDS)


@database_visit
def _request_cancel(caller: Caller, run_id: UUID) -> UUID:
    run = Run.objects.visible_to(caller).filter(id=run_id).only("status", "root").first()
    if run is None:
        raise NotFound(f"There is no run “{run_id}”.")
    if run.status not in UNFINISHED:
        raise Conflict(f"The run has already ended as {run.status}.", code="run_ended")
    root_id = run.root_id or run.id
    leases.request_cancel(root_id)
    return root_id
