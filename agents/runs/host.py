"""The runs of this process, and the chores that are done for all of them at once."""

import asyncio
import contextvars
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from uuid import UUID

from agents.runs import leases, relay
from agents.runs.live import LiveRun
from core.database import database_visit
from core.errors import AppError
from core.loops import one_per_loop

logger = logging.getLogger(__name__)

CANCEL_CHECK_SECONDS = 1
RENEW_SECONDS = leases.LEASE.total_seconds() / 4
# Past this many runs, words go out in fewer batches, or writing them would fill the process.
UNCROWDED_RUNS, MOST_CROWDING = 100, 3


class Stopping(AppError):
    status = 503
    code = "stopping"

    def __init__(self) -> None:
        super().__init__("The server is stopping. Try again in a moment.")


class Host:
    def __init__(self) -> None:
        self.runs: dict[UUID, LiveRun] = {}
        self._relayed: dict[UUID, int] = {}
        self._chores: list[asyncio.Task[None]] = []
        self.is_stopping = False  # whoever can go to another process should
        self.is_closed = False  # to new turns
        self._opening = 0

    @property
    def is_busy(self) -> bool:
        return bool(self._opening or self.runs)

    @contextmanager
    def admitting(self) -> Iterator[None]:
        """Around the opening of a turn, which a process that is stopping waits for or refuses."""
        if self.is_closed:
            raise Stopping
        self._opening += 1
        try:
            yield
        finally:
            self._opening -= 1

    def adopt(self, run: LiveRun) -> None:
        self.runs[run.id] = run
        self._chores = self._chores or [
            asyncio.create_task(_repeat(chore, seconds), context=contextvars.Context())
            for chore, seconds in [
                (self._relay_events, relay.BATCH_SECONDS),
                (self._stop_unwanted, CANCEL_CHECK_SECONDS),
                (self._renew_leases, RENEW_SECONDS),
            ]
        ]

    async def _relay_events(self) -> None:
        batches = []
        crowding = min(max(1, len(self.runs) / UNCROWDED_RUNS), MOST_CROWDING)
        for run in list(self.runs.values()):
            run.feed.crowding = crowding
            position = self._relayed.pop(run.id, 0)
            if events := run.feed.events[position:]:
                batches.append(relay.Batch(run.conversation_id, run.id, run.leg, position, events))
            if run.ended.done():
                del self.runs[run.id]
            else:
                self._relayed[run.id] = position + len(events)
        if batches:
            await relay.publish(batches)
        await asyncio.sleep(relay.BATCH_SECONDS * (crowding - 1))

    async def _stop_unwanted(self) -> None:
        if going := self._going():
            for run_id in await database_visit(leases.no_longer_wanted)(list(going)):
                going[run_id].stop()

    async def _renew_leases(self) -> None:
        if going := self._going():
            await database_visit(leases.renew_leases)(list(going))

    def _going(self) -> dict[UUID, LiveRun]:
        return {run.id: run for run in self.runs.values() if not run.ended.done()}


async def _repeat(chore: Callable[[], Awaitable[None]], seconds: float) -> None:
    while True:
        await asyncio.sleep(seconds)
        try:
            await chore()
        except Exception:
            logger.exception("%s failed, and will be tried again", chore.__name__)


this_host = one_per_loop(Host)
