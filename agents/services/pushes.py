"""Several documents that go in together, without overwriting what was edited elsewhere.

A file remembers the ETag that it was pulled at, its *base*. CI cannot write a new one back after
a push, so the database remembers the rest, in a `PushRecord`.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from django.db import transaction

from agents.document import AgentChanges, AgentDocument
from agents.models import Agent, PushRecord
from agents.schemas import CONTRACT_KEYS, parse_document
from agents.services.agents import save_agent
from agents.services.conflicts import (
    LATER_KEYS,
    Difference,
    EditConflict,
    State,
    fingerprint,
    flattened,
)
from core.accounts.caller import Caller
from core.errors import AppError, Invalid
from core.writes import configuring

MAX_BASES = 500


@dataclass(frozen=True)
class Pushed:
    name: str
    outcome: Literal["created", "changed", "unchanged"]
    differences: list[Difference]


def push_documents(
    caller: Caller,
    documents: Sequence[Any],
    bases: Mapping[str, str],
    *,
    force: bool = False,
    dry_run: bool = False,
    reason: str = "",
) -> list[Pushed]:
    """Saves all of them or none. An error's field starts with `documents[N]`."""
    caller.require_staff("push agents")
    with configuring(caller, reason):
        pushes = _prepared(caller, documents, bases)
        for step in (_Push.make_ready, _Push.save):
            for index, push in enumerate(pushes):
                with blaming(f"documents[{index}]"):
                    step(push, caller)
        if not force and (lost := [each for push in pushes for each in push.overwritten()]):
            names = ", ".join(dict.fromkeys(f"“{each.agent}”" for each in lost))
            problem = f"This would overwrite edits made to {names} outside a push."
            raise EditConflict(f"{problem} Nothing was saved. Pull first, or force it.", lost)
        for push in pushes:
            push.remember()
        transaction.set_rollback(dry_run)
    return [push.result() for push in pushes]


@dataclass
class _Push:
    document: AgentDocument
    base: str | None
    agent: Agent | None
    before: State | None
    record: PushRecord | None
    after: State = field(init=False)

    def make_ready(self, caller: Caller) -> None:
        """Lets the others name this agent, or take over its doctype, in any order."""
        keys = self.document.given()
        if self.agent is None:
            alone: dict[str, Any] = keys | {"sub_agents": [], "extracts": None}
            alone.pop("context_policy", None)  # it may name a summarizer
            self.agent = save_agent(caller, None, AgentChanges(**alone))
        elif self.before and "extracts" in keys:
            wanted = keys["extracts"] and keys["extracts"].model_dump()
            if self.before.values["extracts"] not in (None, wanted):
                save_agent(caller, self.agent, AgentChanges(extracts=None))

    def save(self, caller: Caller) -> None:
        self.agent = save_agent(caller, self.agent, AgentChanges(**self.document.given()))
        self.after = State.stored(self.agent.id)

    def overwritten(self) -> list[Difference]:
        if self.before is None or self.base == self.before.document_tag:
            return []
        differences = self.after.differences_from(self.before)
        if self.record is None or self._has_missed_an_edit(self.record):
            return differences
        edited = self._edited_keys()
        return [each for each in differences if each.key in edited]

    def remember(self) -> None:
        """An edit to a key that the document leaves out is still an edit for the next push."""
        given = flattened(self.document.model_dump(by_alias=True, exclude_unset=True))
        edited = self._edited_keys()
        earlier = self._last_pushed()
        values = dict.fromkeys(CONTRACT_KEYS) | self.after.values  # unset ones are not written out
        fingerprints = {key: fingerprint(value) for key, value in values.items()}
        fingerprints |= {key: earlier[key] for key in edited - given.keys()}
        # Once a push has taken in an edit, files that were pulled before it are behind.
        older = self.record.bases if self.record and not edited & given.keys() else []
        bases = dict.fromkeys(filter(None, [self.after.document_tag, self.base, *older]))
        PushRecord(agent=self.agent, fingerprints=fingerprints, bases=[*bases][:MAX_BASES]).save()

    def result(self) -> Pushed:
        differences = self.after.differences_from(self.before)
        if self.before is None:
            return Pushed(self.document.name, "created", differences)
        return Pushed(self.document.name, "changed" if differences else "unchanged", differences)

    def _has_missed_an_edit(self, record: PushRecord) -> bool:
        """A base from another installation says nothing about this one."""
        is_ours = self.base and self.base.startswith(f"{self.after.origin}-")
        return bool(is_ours) and self.base not in record.bases

    def _last_pushed(self) -> dict[str, str]:
        unset = {key: fingerprint(value) for key, value in LATER_KEYS.items()}
        return unset | self.record.fingerprints if self.record else {}

    def _edited_keys(self) -> set[str]:
        if self.record is None or self.before is None:
            return set()
        pushed, stored = self._last_pushed(), self.before.values
        return {key for key in pushed if pushed[key] != fingerprint(stored.get(key))}


def _prepared(caller: Caller, documents: Sequence[Any], bases: Mapping[str, str]) -> list[_Push]:
    pushes: dict[str, _Push] = {}
    for index, value in enumerate(documents):
        with blaming(f"documents[{index}]"):
            document = parse_document(value)
            if not (name := document.name):
                raise Invalid("This key is required.", field="name")
            if name in pushes:
                raise Invalid(f"Another document is also named “{name}”.", field="name")
            agent = Agent.objects.visible_to(caller).filter(name=name).first()
            (agent or Agent()).require_editor(caller)
            before = State.stored(agent.id) if agent else None
            record = PushRecord.objects.filter(agent=agent).first() if agent else None
            pushes[name] = _Push(document, bases.get(name), agent, before, record)
    return list(pushes.values())


@contextmanager
def blaming(place: str) -> Iterator[None]:
    try:
        yield
    except AppError as error:
        key = ".".join(filter(None, [place, error.field]))
        raise type(error)(error.reason, code=error.code, field=key) from error
