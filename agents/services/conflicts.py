"""Tells whether an agent is still as someone read it, and what their write would replace."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any, Self

from agents.document import AgentDocument, Keys, MemoryKeys, StateKeys
from agents.exporting import document_of
from agents.models import Agent
from agents.spec import ContextPolicy
from core.errors import Conflict
from providers.messages import Json

# The keys whose own keys are kept when they are left out.
GROUPS = {
    key for key, field in AgentDocument.model_fields.items() if isinstance(field.default, Keys)
}
# Groups that are null while they are switched off.
SWITCHED: dict[str, type[Keys]] = {"memory": MemoryKeys, "state": StateKeys}
# Keys that the first release lacked, with their values while unset. Those values are no part of a
# tag, so that a file that was pulled before an upgrade can be pushed after it.
LATER_KEYS: Json = {
    "context_policy.summarize_after_messages": ContextPolicy().summarize_after_messages,
    "context_policy.summarizer": None,
    "fallbacks": [],
    "catalog": [],
    **{f"{group}.{key}": None for group, keys in SWITCHED.items() for key in keys.model_fields},
}


@dataclass(frozen=True)
class Difference:
    agent: str
    key: str
    stored: Any
    sent: Any


class EditConflict(Conflict):
    code = "edit_conflict"

    def __init__(self, message: str, differences: Sequence[Difference]) -> None:
        super().__init__(message)
        self.differences = differences

    def as_json(self) -> Json:
        return super().as_json() | {"differences": [asdict(each) for each in self.differences]}


@dataclass(frozen=True)
class State:
    """An agent at one moment. `values` is its document, by keys such as `limits.steps`."""

    origin: str  # tells it from an agent of the same name in another installation
    values: Json
    switches: Json

    @classmethod
    def of(cls, agent: Agent) -> Self:
        switches = {
            "enabled": agent.enabled,
            "archived": bool(agent.archived_at),
            "is_default": agent.is_default,
            "owner": agent.owner.username,
        }
        origin = fingerprint([agent.id, agent.created_at.timestamp()])[:8]
        return cls(origin, flattened(document_of(agent)), switches)

    @classmethod
    def stored(cls, agent_id: int) -> Self:
        related = ["owner", "organization", "prompt", "config__model__provider", "action_server"]
        related += ["summarizer", "state_namespace"]
        return cls.of(Agent.objects.select_related(*related).get(id=agent_id))

    @property
    def document_tag(self) -> str:
        unset = LATER_KEYS.items()
        counted = {key: value for key, value in self.values.items() if (key, value) not in unset}
        return f"{self.origin}-{fingerprint(counted)}"

    @property
    def row_tag(self) -> str:
        return f"{self.document_tag}-{fingerprint(self.switches)[:8]}"

    def differences_from(self, before: "State | None") -> list[Difference]:
        stored, sent = before.values | before.switches if before else {}, self.values
        sent = sent | self.switches if before else sent
        return [
            Difference(self.values["name"], key, stored.get(key), sent.get(key))
            for key in sent | stored
            if fingerprint(stored.get(key)) != fingerprint(sent.get(key))
        ]


def fingerprint(value: Any) -> str:
    """The order of keys counts, as it does to a model that reads a contract."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def flattened(document: Json) -> Json:
    flat: Json = {}
    for key, value in document.items():
        if key in SWITCHED and value is None:
            flat |= {f"{key}.{inner}": None for inner in SWITCHED[key].model_fields}
        elif key in GROUPS or key in SWITCHED:
            flat |= {f"{key}.{inner}": item for inner, item in value.items()}
        else:
            flat[key] = value
    return flat


@contextmanager
def only_if_unchanged(agent: Agent | None, tags: Sequence[str]) -> Iterator[None]:
    """Inside `configuring`, undoes the block's write unless one of `tags` is the agent's.

    The write is tried even so, because that shows exactly what it would have replaced.
    """
    if not tags:
        yield
        return
    if agent is None:
        raise EditConflict("The agent has been deleted or renamed since you read it.", [])
    before = State.stored(agent.id)
    yield
    if not {"*", before.document_tag, before.row_tag} & set(tags):
        raise EditConflict(
            f"“{before.values['name']}” has changed since you read it. Nothing was saved.",
            State.stored(agent.id).differences_from(before),
        )
