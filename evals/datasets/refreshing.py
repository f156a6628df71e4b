"""Brings a suite's cases up to date with its dataset."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from core import progress
from core.accounts.caller import Caller
from core.errors import Conflict
from core.tracing.langfuse import BackendFailed, Dataset, Langfuse
from core.tracing.models import Backend
from core.tracing.vendors import BackendKind
from core.writes import configuring
from evals.datasets.items import Origin, case_of
from evals.models import Case, Suite
from evals.running.listeners import before_cases_are_taken
from evals.suites.services import MAX_CASES, columns_of, require_room, store_cases

Columns = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Refreshed:
    added: int
    changed: int
    removed: int


def refresh_suite(caller: Caller, suite: Suite) -> Refreshed:
    """All or nothing. Cases that were written here stay. Never call it inside a transaction."""
    suite.require_editor(caller)
    if not suite.dataset:
        raise Conflict(f"The suite {suite} follows no dataset.", code="no_dataset")
    fetched = _fetch(*_find(suite.dataset))
    with configuring(caller):
        if not Suite.objects.filter(id=suite.id, dataset=suite.dataset).exists():
            raise Conflict(f"The suite {suite} was changed meanwhile. Try again.")
        return _store(suite, fetched)


@before_cases_are_taken
def _refresh_for_run(caller: Caller, suite: Suite) -> None:
    try:
        refresh_suite(caller, suite)
    except BackendFailed as error:
        error.retryable = False  # someone is waiting, and can resume the run
        raise


def shared_backends() -> Any:
    """The same for everyone, or an admin's run would fetch a dataset that an author had named."""
    return Backend.objects.filter(kind=BackendKind.LANGFUSE, enabled=True, share_datasets=True)


def require_shared_backend() -> None:
    if shared_backends().exists():
        return
    if Backend.objects.filter(kind=BackendKind.LANGFUSE).exists():
        problem = "No Langfuse backend shares its datasets. An admin can switch that on."
    else:
        problem = "No trace backend here has datasets. Only Langfuse has, and an admin can add it."
    raise Conflict(problem, code="no_datasets")


def _find(name: str) -> tuple[Langfuse, Dataset]:
    require_shared_backend()
    servers = [Langfuse(backend) for backend in shared_backends()]
    found = [(server, dataset) for server in servers if (dataset := server.dataset(name))]
    if not found:
        raise Conflict(f"Langfuse has no dataset “{name}”.", code="no_such_dataset")
    if len(found) > 1:
        holders = " and ".join(server.backend.name for server, _ in found)
        problem = f"{holders} each have a dataset “{name}”. Rename one, or share only one."
        raise Conflict(problem, code="ambiguous_dataset")
    return found[0]


def _fetch(server: Langfuse, dataset: Dataset) -> dict[str, Columns]:
    """By `external_id`, oldest first."""
    items = list(islice(progress.each(server.items(dataset), "Fetching cases"), MAX_CASES + 1))
    require_room(len(items))
    return {
        str(Origin(server.backend.id, dataset.id, item.id)): columns_of(case_of(item))
        for item in sorted(items, key=lambda item: item.created_at)
    }


def _store(suite: Suite, fetched: dict[str, Columns]) -> Refreshed:
    require_room(len(fetched) + suite.cases.filter(external_id="").count())
    stored = {case.external_id: case for case in suite.cases.exclude(external_id="")}
    new, changed = [], []
    for external_id, columns in fetched.items():
        if (case := stored.pop(external_id, None)) is None:
            new.append(Case(suite=suite, external_id=external_id, **columns))
        elif any(getattr(case, key) != value for key, value in columns.items()):
            changed.append(Case(id=case.id, **columns))
    suite.cases.filter(id__in=[case.id for case in stored.values()]).delete()
    store_cases(new, changed)
    return Refreshed(len(new), len(changed), len(stored))
