"""What a scope may read of a derived dataset: never more than it could have queried itself."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from core.errors import Conflict, NotFound
from knowledge.catalog.definition import Field, Kind
from knowledge.catalog.log.executing import execute
from knowledge.catalog.models import DerivedDataset
from knowledge.catalog.query.derived import Derived
from knowledge.catalog.query.explaining import instant
from knowledge.catalog.query.plan import Plan
from knowledge.catalog.query.planning import plan_query
from knowledge.catalog.query.rejections import Rejected
from knowledge.catalog.scope import Scope
from providers.messages import Json


class Hidden(NotFound):
    def __init__(self) -> None:
        super().__init__("Your scope does not reach the data behind this.", code="out_of_scope")


class Outdated(Conflict):
    def __init__(self, cause: str = "The catalog has changed") -> None:
        message = f"{cause}, and this has to be made again from a new query."
        super().__init__(message, code="catalog_changed")


@dataclass(frozen=True, slots=True)
class Entitlement:
    scope: Scope  # what both the reader and the dataset's maker were allowed
    query: Json
    plan: Plan
    is_whole: bool  # the stored rows are theirs to read. Otherwise `plan` gives their rows

    @property
    def fields(self) -> list[Field]:
        return columns_of(self.plan)


def columns_of(plan: Plan) -> list[Field]:
    rank = [Field(name="rank", kind=Kind.INTEGER)] if plan.search else []
    return [*plan.results, *rank]


def entitlement(scope: Scope, dataset: DerivedDataset) -> Entitlement:
    """Raises Hidden or Outdated. It goes by today's catalog, so a stricter rule applies at once."""
    origin = dataset.origin
    if not scope.capabilities.issuperset(scope.catalog.capabilities & set(dataset.capabilities)):
        raise Hidden
    both = scope.narrowed(**origin.scope)
    if any(both.allowed(name) == frozenset() for name in _partitions_of(both, dataset)):
        raise Hidden
    if dataset.parent_id:
        parent = _parent_of(dataset)
        both = listing(both, [(parent, entitlement(both, parent))])
    query = {key: value for key, value in origin.query.items() if key != "afterWrite"}
    try:
        plan = plan_query(both, query, origin.anchor)
    except Rejected:
        # Nobody holds a capability that the catalog has dropped, so it proves nothing.
        is_known = scope.capabilities.issuperset(dataset.capabilities)
        raise (Outdated if is_known or _is_owner(scope, dataset) else Hidden) from None
    return Entitlement(both, query, plan, is_whole=plan.hash == origin.plan_hash)


def is_hidden(scope: Scope, dataset: DerivedDataset) -> bool:
    try:
        entitlement(scope, dataset)
    except (Hidden, Outdated) as error:
        return isinstance(error, Hidden)
    return False


def listing(scope: Scope, readable: Iterable[tuple[DerivedDataset, Entitlement]]) -> Scope:
    """Its catalog has these too. Narrow a scope before this, and never after."""
    catalog = scope.catalog.with_datasets(_queryable(*each) for each in readable)
    return replace(scope, source=replace(scope.source, catalog=catalog))


def _queryable(dataset: DerivedDataset, entitled: Entitlement) -> Derived:
    def rows() -> list[Json]:
        return dataset.rows if entitled.is_whole else execute(entitled.scope, entitled.plan).rows

    how = "as it was stored" if entitled.is_whole else "recomputed under this scope"
    anchor = instant(dataset.origin.anchor)
    note = f"derived dataset {dataset}, anchored at {anchor}, {how}"
    return Derived.model_construct(
        name=dataset.name,
        description=f"{dataset.description} ({note})" if dataset.description else note,
        capability=entitled.plan.dataset.needs,
        fields=tuple(entitled.fields),
        identity=(dataset.pk.hex, entitled.plan.hash),
        note=note,
        rows=rows,
    )


def _parent_of(dataset: DerivedDataset) -> DerivedDataset:
    parents = DerivedDataset.objects.filter(pk=str(dataset.parent_id))
    if not (parent := parents.select_related("origin").defer("rows").first()):
        raise Outdated("The dataset that this was made from is deleted")
    return parent


def _partitions_of(scope: Scope, dataset: DerivedDataset) -> list[str]:
    read = scope.catalog.dataset(dataset.origin.query["from"])
    return list(read.partitions) if read and not dataset.parent_id else []


def _is_owner(scope: Scope, dataset: DerivedDataset) -> bool:
    return scope.caller.user_id == dataset.owner_id
