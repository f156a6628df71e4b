"""Takes ended spans and log lines, and delivers them from a thread of its own.

That thread starts with the first of them, and loads the SDK only once there is a destination.
"""

import asyncio
import logging
import threading
from collections import deque
from concurrent.futures import wait
from contextvars import Context
from typing import TYPE_CHECKING

from django.db import Error as DatabaseError

from core.database import database_visit
from core.tracing.destinations import Destination, destinations
from core.tracing.logs import LogLine, line_of
from core.tracing.spans import Span

if TYPE_CHECKING:
    from core.tracing.outbox import Outbox

logger = logging.getLogger(__name__)

ROUND_SECONDS = 1
GOODBYE_SECONDS = 1
MAX_WAITING = 20_000


class Courier:
    def __init__(self) -> None:
        self._waiting: deque[Span | LogLine] = deque(maxlen=MAX_WAITING)
        self._outboxes: dict[Destination, Outbox] = {}
        self._loop: asyncio.AbstractEventLoop | None = None
        self._starting = threading.Lock()
        self._one_round = asyncio.Lock()

    def take(self, item: Span | LogLine) -> None:
        """From any thread. It never waits."""
        self._waiting.append(item)
        if self._loop is None and self._starting.acquire(blocking=False):  # held for good
            loop = asyncio.new_event_loop()
            self._rounds = loop.create_task(self._make_rounds(), context=Context())
            self._loop = loop
            threading.Thread(target=loop.run_forever, name="traces", daemon=True).start()

    def flush(self, seconds: float = GOODBYE_SECONDS) -> None:
        """Sends what is left. It waits for no destination that is known to be failing."""
        if self._loop:
            wait([asyncio.run_coroutine_threadsafe(self._flush(), self._loop)], seconds)

    async def _flush(self) -> None:
        await self._round()
        while any(box.sending and not box.error for box in self._outboxes.values()):  # noqa: ASYNC110
            await asyncio.sleep(0.01)

    async def _make_rounds(self) -> None:
        while True:
            try:
                await self._round()
            except Exception:
                logger.exception("Some spans could not be written")
            await asyncio.sleep(ROUND_SECONDS)

    async def _round(self) -> None:
        async with self._one_round:
            if not (self._waiting or any(box.sending for box in self._outboxes.values())):
                return
            # Taken before the rows are read, so that no span goes by rules older than itself.
            items = [self._waiting.popleft() for _ in range(len(self._waiting))]
            if len(items) == MAX_WAITING:
                logger.warning("Spans came faster than they could be written, and some are lost")
            await self._follow_destinations()
            for box in self._outboxes.values():
                box.add(items)

    async def _follow_destinations(self) -> None:
        """What still waits for an address or a key that has since changed is dropped."""
        try:
            wanted = await database_visit(destinations)()
        except DatabaseError:  # the last known ones may be told why
            return
        for gone in self._outboxes.keys() - wanted:
            self._outboxes.pop(gone).close()
        for new in wanted - self._outboxes.keys():
            from core.tracing.outbox import Outbox  # loads the SDK

            self._outboxes[new] = Outbox(new)


courier = Courier()


class _Copier(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Trouble with sending must not become more to send.
        if not (record.name.startswith("core.tracing") or record.threadName == "traces"):
            try:
                courier.take(line_of(record))
            except Exception:
                self.handleError(record)


log_copier = _Copier(logging.WARNING)
