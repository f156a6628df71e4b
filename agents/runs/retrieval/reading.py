"""A stored run as one person may read it: passages, skills and rows only within their reach."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from uuid import UUID

from agents.runs.catalog.reading import WITHHELD, is_catalog_call, may_read_rows
from agents.runs.delegation.tree import calls_in, tree_of
from agents.runs.memories.recalling import reopened
from agents.runs.models import Attachment, Run
from agents.runs.skills.tags import withhold
from agents.runs.steps import Context, ModelStep, Step, ToolStep, messages_of
from agents.services.skills import hidden_skill_ids
from core.accounts.caller import Caller
from knowledge.evidence import Passage
from knowledge.models import reach_of
from knowledge.passages import reopen
from knowledge.reach import Reach
from knowledge.scopes import ROOT, private_scope
from providers.messages import Text


def reach_in(reader: Caller, conversation_id: UUID) -> Reach:
    """The folders that they may read now, and the conversation's files if it is their own."""
    own = Attachment.objects.visible_to(reader).filter(conversation=conversation_id)
    return reach_of(reader, scopes=[ROOT, *map(private_scope, own.values_list("id", flat=True))])


@dataclass(frozen=True, slots=True)
class Cited:
    """A document that the model was shown, or a source that a server named."""

    source: str
    document: UUID | None = None
    scope: str | None = None
    url: str | None = None
    server: str | None = None
    passages: list[Passage] = field(default_factory=list)


def named_sources(steps: Iterable[Step]) -> list[Cited]:
    named = {
        (step.server, source): Cited(source.title, url=source.url, server=step.server)
        for step in steps
        if isinstance(step, ToolStep)
        for source in step.sources or ()
    }
    return list(named.values())


class Reading:
    def __init__(self, reader: Caller, run: Run, reach: Reach | None = None) -> None:
        self.reader, self.run, self._reach = reader, run, reach

    @cached_property
    def tree(self) -> list[Run]:
        return tree_of(self.run)

    @property
    def first_context(self) -> Context:
        """What the model was shown before the first step."""
        first = self._screened_context()
        memories = reopened(self.reader, first.memories)
        return replace(first, passages=self._opened(first.passages), memories=memories)

    @cached_property
    def steps(self) -> list[Step]:
        return [
            replace(step, passages=self._opened(step.passages), result=self._result(step))
            if isinstance(step, ToolStep)
            else step
            for step in self.run.steps
        ]

    @property
    def context(self) -> Context:
        """What the model was shown in the run's latest round. Earlier rounds saw a prefix."""
        first = self.first_context
        later = messages_of(self.steps)
        if self.steps and isinstance(self.steps[-1], ModelStep) and self.steps[-1].problems:
            later.pop()  # a correction that was never sent
        if later and later[-1].role == "assistant":
            later.pop()
        return Context(first.system, (*first.opening, *later), first.tools)

    @property
    def citations(self) -> list[Cited]:
        """Of the whole tree."""
        documents: dict[UUID, Cited] = {}
        for passage in dict.fromkeys(self._passages.values()):
            if found := passage.excerpt:
                cited = Cited(found.source, found.document, found.scope)
                documents.setdefault(found.document, cited).passages.append(passage)
        return [*documents.values(), *named_sources(self._calls)]

    @property
    def _calls(self) -> list[ToolStep]:
        return calls_in(self.tree)

    @cached_property
    def _passages(self) -> dict[Passage, Passage]:
        searched = [passage for step in self._calls for passage in step.passages]
        stored = [*(passage for run in self.tree for passage in run.context.passages), *searched]
        if not stored:
            return {}
        return reopen(stored, self._reach or reach_in(self.reader, self.run.conversation_id))

    @cached_property
    def _hidden_skills(self) -> list[str]:
        ids = self.run.context.skills
        hidden = hidden_skill_ids(self.reader, ids.values())
        return [name for name, id in ids.items() if id in hidden]

    @cached_property
    def _may_read_rows(self) -> bool:
        return may_read_rows(self.reader, self.run)

    def _result(self, step: ToolStep) -> str:
        if step.result and is_catalog_call(step) and not self._may_read_rows:
            return WITHHELD
        return self._screened(step.result)

    def _screened(self, text: str) -> str:
        return withhold(self._hidden_skills, text)

    def _screened_context(self) -> Context:
        """Skills are in the system prompt and the new message, and never in earlier ones."""
        stored = self.run.context
        *earlier, asked = stored.messages
        parts = [Text(self._screened(p.text)) if isinstance(p, Text) else p for p in asked.parts]
        messages = (*earlier, replace(asked, parts=tuple(parts)))
        return replace(stored, system=self._screened(stored.system), messages=messages)

    def _opened(self, passages: Iterable[Passage]) -> tuple[Passage, ...]:
        return tuple(self._passages[passage] for passage in passages)
