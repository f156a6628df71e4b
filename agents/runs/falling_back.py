"""Has the next of an agent's models take over a call that failed before its first word."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from agents.runs.cutting import Cutter
from providers.budget import RunBudget
from providers.calls import Endpoint, ModelEvent, Note, Request, TextDelta
from providers.errors import ProviderError


async def _no_fallback() -> None:
    return None


@dataclass
class Answerer:
    """One for each run, so that a later round does not wait again for a model that has failed."""

    endpoint: Endpoint
    next_fallback: Callable[[], Awaitable[Endpoint | None]] = _no_fallback
    cutter: Cutter = field(default_factory=Cutter)

    def __post_init__(self) -> None:
        self._own_kind = self.endpoint.connection.kind

    async def call(
        self, request: Request, question_at: int, budget: RunBudget
    ) -> AsyncGenerator[ModelEvent, None]:
        spoke = False
        while True:
            # Further settings are written in one vendor's words, which another would refuse.
            is_same_kind = self.endpoint.connection.kind == self._own_kind
            sent = request if is_same_kind else replace(request, extra={})
            call = self.cutter.call(self.endpoint, sent, question_at, budget)
            try:
                async with aclosing(call) as events:
                    async for event in events:
                        spoke = spoke or isinstance(event, TextDelta)
                        yield event
                return
            except ProviderError as error:
                if spoke or not (fallback := await self.next_fallback()):
                    raise
                note = Note("fallback", f"{fallback} took over from {self.endpoint}. {error}")
            self.endpoint, self.cutter = fallback, Cutter()
            yield note
