"""What a scope may read of a derived dataset: never more than it could have queried itself."""

from dataclasses import dataclass

from core.errors import Conflict, NotFound
from knowledge.catalog.models import DerivedDataset
from knowledge.catalog.query.plan import Plan
from knowledge.catalog.query.planning import plan_query
from knowledge.catalog.query.rejections import Rejected
from knowledge.catalog.query.shapes import Json
from knowledge.catalog.scope import Scope


class Hidden(NotFound):
    def __init__(self) -> None:
        super().__init__("Your scope does not reach the data behind this.", code="out_of_scope")


class Outdated(Conflict):
    def __init__(self) -> None:
        message = "The catalog has changed, and this has to be made again from a new query."
        super().__init__(message, code="catalog_changed")


@dataclass(frozen=True, slots=True)
class Entitlement:
    scope: Scope  # what both the reader and the dataset's maker were allowed
    query: Json
    plan: Plan
    is_whole: bool  # the stored rows are theirs to read. Otherwise `plan` gives their rows


def entitlement(scope: Scope, dataset: DerivedDataset) -> Entitlement:
    """Raises Hidden or Outdated. It goes by today's catalog, so a stricter rule applies at once."""
    origin = dataset.origin
    if not scope.capabilities.issuperset(scope.catalog.capabilities & set(dataset.capabilities)):
        raise Hidden
    both = scope.narrowed(**origin.scope)
    if any(both.allowed(name) == frozenset() for name in _partitions_of(both, dataset)):
        raise Hidden
    query = {key: value for key, value in origin.query.items() if key != "afterWrite"}
    try:
        plan = plan_query(both, query, origin.anchor)
    except Rejected:
        # Nobody holds a capability that the catalog has dropped, so it proves nothing.
        is_known = scope.capabilities.issuperset(dataset.capabilities)
        raise (Outdated if is_known or _is_owner(scope, dataset) else Hidden) from None
    return Entitlement(both, query, plan, is_whole=plan.hash == origin.plan_hash)


def _partitions_of(scope: Scope, dataset: DerivedDataset) -> list[str]:
    read = scope.catalog.dataset(dataset.origin.query["from"])
    return list(read.partitions) if read else []


def _is_owner(scope: Scope, dataset: DerivedDataset) -> bool:
    return scope.caller.user_id == dataset.owner_id
