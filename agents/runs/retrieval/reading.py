"""A stored run as one person may read it: a passage is shown only within their own reach."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from uuid import UUID

from agents.runs.models import Run
from agents.runs.steps import Context, Step, ToolStep, messages_of
from core.accounts.caller import Caller
from knowledge.evidence import Passage
from knowledge.models import reach_of
from knowledge.passages import reopen


@dataclass(frozen=True, slots=True)
class Cited:
    """A document that the model was shown, or a source that a server named."""

    source: str
    document: UUID | None = None
    scope: str | None = None
    url: str | None = None
    server: str | None = None
    passages: list[Passage] = field(default_factory=list)


class Reading:
    def __init__(self, reader: Caller, run: Run) -> None:
        self.reader, self.run = reader, run

    @cached_property
    def steps(self) -> list[Step]:
        return [
            replace(step, passages=self._opened(step.passages))
            if isinstance(step, ToolStep)
            else step
            for step in self.run.steps
        ]

    @property
    def context(self) -> Context:
        """What the model was shown in the run's latest round. Earlier rounds saw a prefix."""
        first = self.run.context
        opening = replace(first, passages=self._opened(first.passages)).opening
        later = messages_of(self.steps)
        if later and later[-1].role == "assistant":
            later.pop()
        return Context(first.system, (*opening, *later), first.tools)

    @property
    def citations(self) -> list[Cited]:
        documents: dict[UUID, Cited] = {}
        for passage in dict.fromkeys(self._passages.values()):
            if found := passage.excerpt:
                cited = Cited(found.source, found.document, found.scope)
                documents.setdefault(found.document, cited).passages.append(passage)
        named = {
            (step.server, source): Cited(source.title, url=source.url, server=step.server)
            for step in self._calls
            for source in step.sources or ()
        }
        return [*documents.values(), *named.values()]

    @property
    def _calls(self) -> list[ToolStep]:
        return [step for step in self.run.steps if isinstance(step, ToolStep)]

    @cached_property
    def _passages(self) -> dict[Passage, Passage]:
        searched = [passage for step in self._calls for passage in step.passages]
        stored = [*self.run.context.passages, *searched]
        return reopen(stored, reach_of(self.reader)) if stored else {}

    def _opened(self, passages: Iterable[Passage]) -> tuple[Passage, ...]:
        return tuple(self._passages[passage] for passage in passages)
