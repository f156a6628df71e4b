"""The rows that a person is shown of a derived dataset."""

from dataclasses import dataclass, replace

from core.accounts.caller import Caller
from core.errors import Forbidden, NotFound
from knowledge.catalog.access import scope_for
from knowledge.catalog.definition import Field
from knowledge.catalog.derived.policy import Entitlement, Hidden, entitlement
from knowledge.catalog.log.running import run_query
from knowledge.catalog.models import DerivedDataset, Publication
from knowledge.catalog.scope import Use
from providers.messages import Json


@dataclass(frozen=True, slots=True)
class View:
    fields: list[Field]
    rows: list[Json]
    timezone: str
    has_more: bool = False  # the query's `take` left rows out
    is_recomputed: bool = False


def view_for(caller: Caller, dataset: DerivedDataset) -> View:
    """Raises Hidden, Outdated, or the AppError of a query that fails."""
    shared = Publication.objects.shared_with(caller).filter(dataset=dataset)
    if dataset.owner_id != caller.user_id and not caller.is_admin and not shared.exists():
        raise Hidden
    try:
        scope = scope_for(caller, dataset.source)
    except (NotFound, Forbidden):
        raise Hidden from None
    return view_of(dataset, entitlement(replace(scope, use=Use(via="dashboard")), dataset))


def view_of(dataset: DerivedDataset, entitled: Entitlement) -> View:
    fields, zone = entitled.fields, entitled.scope.catalog.timezone
    if entitled.is_whole:
        return View(fields, dataset.rows, zone, dataset.has_more)
    result = run_query(entitled.scope, entitled.query, entitled.plan.anchor).result
    return View(fields, result.rows, zone, result.has_more, is_recomputed=True)
