"""Lets queries name the derived datasets that a scope may read."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from knowledge.catalog.derived.policy import Entitlement, Hidden, Outdated, entitlement
from knowledge.catalog.log.executing import execute
from knowledge.catalog.models import DerivedDataset, Publication
from knowledge.catalog.query.derived import Derived
from knowledge.catalog.query.explaining import instant
from knowledge.catalog.query.shapes import Json
from knowledge.catalog.scope import Scope

Readable = dict[str, tuple[DerivedDataset, Entitlement]]


def readable(scope: Scope, name: str | None = None) -> Readable:
    """A name means the catalog's dataset, else the person's own, else the first one published."""
    versions = DerivedDataset.objects.filter(source_id=scope.source.id)
    versions = versions.select_related("origin").defer("rows")
    if name is not None:
        versions = versions.filter(name=name)
    own = versions.visible_to(scope.caller).latest_versions().order_by("name")
    shared = Publication.objects.shared_with(scope.caller).values("dataset")
    found: Readable = {}
    for dataset in [*own, *versions.filter(pk__in=shared).order_by("created_at")]:
        if dataset.name not in found and not scope.dataset(dataset.name):
            with suppress(Hidden, Outdated):
                found[dataset.name] = dataset, entitlement(scope, dataset)
    return found


def with_derived(scope: Scope) -> Scope:
    """Its catalog lists them all. Narrow a scope before this, and never after."""
    return _listing(scope, readable(scope))


def reaching(scope: Scope, query: Any) -> Scope:
    """The same for one query. It costs nothing if the query reads the catalog's own datasets."""
    name = query.get("from") if isinstance(query, dict) else None
    if not isinstance(name, str) or scope.dataset(name):
        return scope
    return _listing(scope, readable(scope, name) or readable(scope))


def _listing(scope: Scope, found: Readable) -> Scope:
    catalog = scope.catalog.with_datasets(_queryable(*each) for each in found.values())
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
        fields=tuple(entitled.plan.results),
        identity=(dataset.pk.hex, entitled.plan.hash),
        note=note,
        rows=rows,
    )
