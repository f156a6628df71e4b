"""Lets queries name the derived datasets that a scope may read."""

from contextlib import suppress
from typing import Any

from knowledge.catalog.derived.policy import Entitlement, Hidden, Outdated, entitlement, listing
from knowledge.catalog.models import DerivedDataset, Publication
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
    """Its catalog lists them all."""
    return listing(scope, readable(scope).values())


def reaching(scope: Scope, query: Any) -> Scope:
    """The same for one query. It costs nothing if the query reads the catalog's own datasets."""
    name = query.get("from") if isinstance(query, dict) else None
    if not isinstance(name, str) or scope.dataset(name):
        return scope
    return listing(scope, (readable(scope, name) or readable(scope)).values())
