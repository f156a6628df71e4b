"""A run's events, kept in order for any number of readers in this process."""

import asyncio
from collections.abc import AsyncGenerator

from agents.runs.events import RunEnded, RunEvent
from core.loops import until_next_tick
from providers.calls import ReasoningDelta, TextDelta

# A write to a client costs far more than a word does, and nobody reads faster than this.
GATHER_SECONDS = 0.05


class Feed:
    """The first word goes out at once. Later ones are gathered into fewer, larger events."""

    def __init__(self) -> None:
        self.events: list[RunEvent] = []
        self.crowding = 1.0  # how many times longer words are gathered
        self._grown = asyncio.Event()
        self._gathered: list[TextDelta | ReasoningDelta] = []
        self._timer: asyncio.TimerHandle | None = None

    def add(self, event: RunEvent) -> None:
        if self._timer and type(event) is type(self.events[-1]):
            assert isinstance(event, TextDelta | ReasoningDelta)
            self._gathered.append(event)
            return
        self._release()
        self._publish(event)

    async def read(self) -> AsyncGenerator[RunEvent, None]:
        """Every event from the first, ending with RunEnded."""
        position = 0
        while True:
            while position == len(self.events):
                await self._grown.wait()
            event = self.events[position]
            position += 1
            yield event
            if isinstance(event, RunEnded):
                return

    def _publish(self, event: RunEvent) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        if isinstance(event, TextDelta | ReasoningDelta):
            seconds = until_next_tick(GATHER_SECONDS * self.crowding)
            self._timer = asyncio.get_running_loop().call_later(seconds, self._release)
        self.events.append(event)
        self._grown.set()
        self._grown.clear()

    def _release(self) -> None:
        gathered, self._gathered = self._gathered, []
        if gathered:
            self._publish(type(gathered[0])("".join(delta.text for delta in gathered)))
        elif self._timer:
            self._timer.cancel()
            self._timer = None
