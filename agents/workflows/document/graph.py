"""A document that has passed its checks, as a run reads it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from graphlib import TopologicalSorter
from typing import Any

from agents.workflows.kinds import Keys, step_kinds

DEFAULT_CONCURRENCY = 4
DEFAULT_RETRIES = 2

# The keys that any step may have. The rest belong to its kind.
COMMON_KEYS = (
    "id",
    "needs",
    "if",
    "for_each",
    "concurrency",
    "retries",
    "timeout_seconds",
    "safe_to_repeat",
    "input",
)


@dataclass(frozen=True)
class Step:
    id: str
    kind: str  # a name in `step_kinds()`
    own: Mapping[str, Any]  # its kind's keys as written, such as `agent` and `conversation`
    input: Any = None
    needs: tuple[str, ...] = ()
    condition: str | bool | None = None
    for_each: str | list[Any] | None = None
    concurrency: int = DEFAULT_CONCURRENCY
    retries: int = DEFAULT_RETRIES
    timeout_seconds: float | None = None  # None leaves it to the kind
    safe_to_repeat: bool = False

    @classmethod
    def of(cls, written: Mapping[str, Any], kind: str) -> "Step":
        common = {key: written[key] for key in COMMON_KEYS if written.get(key) is not None}
        needs = common.pop("needs", [])
        return cls(
            kind=kind,
            own={key: value for key, value in written.items() if key not in COMMON_KEYS},
            needs=(needs,) if isinstance(needs, str) else tuple(dict.fromkeys(needs)),
            condition=common.pop("if", None),
            **common,
        )

    @cached_property
    def keys(self) -> Keys:
        return step_kinds()[self.kind].keys.model_validate(self.own)


@dataclass(frozen=True)
class Graph:
    steps: Mapping[str, Step]  # by id, in the document's order
    output: Any = None  # a template of the run's result

    @cached_property
    def order(self) -> tuple[str, ...]:
        """Each step comes after all that it needs. Raises `graphlib.CycleError`."""
        needs = {step.id: step.needs for step in self.steps.values()}
        return tuple(TopologicalSorter(needs).static_order())

    @cached_property
    def ancestors(self) -> Mapping[str, frozenset[str]]:
        """For each step, those that it needs, however indirectly."""
        found: dict[str, frozenset[str]] = {}
        for id in self.order:
            needs = self.steps[id].needs
            found[id] = frozenset(needs).union(*(found[need] for need in needs))
        return found

    def descendants(self, id: str) -> list[str]:
        return [other for other in self.order if id in self.ancestors[other]]


@lru_cache(maxsize=32)
def graph_of_stored(definition_json: str) -> Graph:
    """Shared between runs, so nothing in it may be changed."""
    definition = json.loads(definition_json)
    # Saving puts the key that names a step's kind straight after its id.
    steps = [Step.of(written, kind=list(written)[1]) for written in definition["steps"]]
    return Graph({step.id: step for step in steps}, definition.get("output"))
