"""What waits for one destination, so that a slow one holds up no other."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Sequence

from django.utils import timezone

from core.database import database_visit
from core.tracing import otlp
from core.tracing.destinations import Destination, destinations_of
from core.tracing.logs import LogLine
from core.tracing.models import Backend
from core.tracing.spans import Span

logger = logging.getLogger(__name__)

MAX_WAITING_BYTES = 16 << 20
RETRY_PAUSES_SECONDS = (1, 4)
REPORT_SECONDS = 15
OVERFLOW = "It does not keep up, and some of what was meant for it is lost."


class Outbox:
    def __init__(self, destination: Destination) -> None:
        self.destination = destination
        self.error = ""
        self.sending: asyncio.Task[None] | None = None
        self._bodies: deque[bytes] = deque()
        self._has_overflowed = False
        self._reported_at = -float("inf")

    def add(self, items: Sequence[Span | LogLine]) -> None:
        self._bodies.extend(otlp.bodies(self.destination, items))
        excess = sum(map(len, self._bodies)) - MAX_WAITING_BYTES
        while excess > 0:
            excess -= len(self._bodies.popleft())
            self._has_overflowed = True
        if self._bodies and not self.sending:
            self.sending = asyncio.create_task(self._send_all())

    def close(self) -> None:
        if self.sending:
            self.sending.cancel()

    async def _send_all(self) -> None:
        try:
            while self._bodies:
                await self._send(self._bodies.popleft())
        except Exception:
            logger.exception("Sending %s failed", self.destination.signal)
        finally:
            self.sending = None

    async def _send(self, body: bytes) -> None:
        for pause in (*RETRY_PAUSES_SECONDS, None):
            try:
                await otlp.post(self.destination, body)
            except otlp.NotDelivered as failure:
                await self._report(str(failure))
                if pause is None or not failure.retryable:
                    return
                await asyncio.sleep(pause)
            else:
                has_overflowed, self._has_overflowed = self._has_overflowed, False
                return await self._report(OVERFLOW if has_overflowed else "")

    async def _report(self, error: str) -> None:
        """At once when it changes, and otherwise now and then."""
        destination, is_news = self.destination, error != self.error
        if is_news and error:
            name = f"backend {destination.backend_id}" if destination.backend_id else "OTEL_*"
            logger.warning("Cannot send %s (%s): %s", destination.signal, name, error)
        if destination.backend_id and (
            is_news or time.monotonic() - self._reported_at > REPORT_SECONDS
        ):
            self._reported_at = time.monotonic()
            await database_visit(note_outcome)(destination, error)
        self.error = error


def note_outcome(destination: Destination, error: str) -> None:
    """On the backend's row, unless that has been edited since."""
    row = Backend.objects.filter(id=destination.backend_id or 0)
    if any(destination in destinations_of(backend) for backend in row):
        row.update(tried_at=timezone.now(), **{f"{destination.signal}_error": error})
