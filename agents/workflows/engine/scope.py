"""What templates and conditions read. A value is fetched only if one of them names it."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any
from uuid import UUID

from agents.workflows.models.run import Status, StepRun, WorkflowRun
from core.artifacts import store
from core.artifacts.models import Artifact


class _Lazy(Mapping[str, Any]):
    def __init__(self, fetchers: Mapping[str, Callable[[], Any]]) -> None:
        self._fetchers = fetchers
        self._fetched: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._fetched:
            self._fetched[name] = self._fetchers[name]()
        return self._fetched[name]

    def __contains__(self, name: object) -> bool:
        return name in self._fetchers

    def __iter__(self) -> Iterator[str]:
        return iter(self._fetchers)

    def __len__(self) -> int:
        return len(self._fetchers)


def scope_of(run: WorkflowRun, row: StepRun | None = None) -> Mapping[str, Any]:
    """Its values are shared, so copy one before changing it."""
    steps = {id: partial(_ending_of, run.id, id) for id in run.version.graph.steps}
    fetchers = {"run": partial(_input_of, run.id), "steps": partial(_Lazy, steps)}
    if row and row.index is not None:
        return _Lazy({**fetchers, "item": lambda: row.item, "index": lambda: row.index})
    return _Lazy(fetchers)


def _ending_of(run_id: UUID, name: str) -> dict[str, Any]:
    rows = StepRun.objects.select_related("artifact").defer("input")
    row = rows.get(run_id=run_id, name=name, index=None)
    if row.status != Status.SUCCEEDED:
        return {"status": row.status}
    result = _parsed(row.artifact) if row.artifact else row.inline_result
    return {"status": row.status, "result": result}


# These never change. Each item of a fan-out would otherwise parse the whole of its list again.


@lru_cache(maxsize=4)
def _input_of(run_id: UUID) -> Any:
    return json.loads(WorkflowRun.objects.values_list("input_json", flat=True).get(id=run_id))


@lru_cache(maxsize=2)
def _parsed(artifact: Artifact) -> Any:
    return json.loads(store.read(artifact))
