"""describe_catalog: as much of the catalog as the scope may see."""

from typing import Any

import pydantic

from knowledge.catalog.definition import Dataset
from knowledge.catalog.derived.reaching import with_derived
from knowledge.catalog.operations.registry import Arguments, operation
from knowledge.catalog.query.explaining import defaults_in_words, instant, kind_of
from knowledge.catalog.query.naming import guard_of
from knowledge.catalog.query.rejections import Rejected, not_one_of
from knowledge.catalog.scope import Scope
from providers.messages import Json


class CatalogQuestion(Arguments):
    refs: list[str] = pydantic.Field(
        [], max_length=100, description="Only these datasets, or those of these capabilities."
    )


@operation(CatalogQuestion)
def describe_catalog(scope: Scope, arguments: CatalogQuestion) -> Json:
    """Lists the datasets that you may query, with their fields, edges and default filters, and
    the scope that you work under. Call it before you write a query."""
    scope = with_derived(scope)
    datasets, refs, catalog = scope.datasets(), arguments.refs, scope.catalog
    known = [each.name for each in datasets] + [each.needs for each in datasets]
    if unknown := [
        not_one_of("unknown_ref", f"/refs/{n}", "ref", ref, "the datasets and capabilities", known)
        for n, ref in enumerate(refs)
        if ref not in known
    ]:
        raise Rejected(*unknown)
    budgets = {"queries": scope.budgets.queries, "rows": scope.budgets.rows}
    limits = {
        "budgets": {name: most for name, most in budgets.items() if most is not None},
        "expiry": scope.expiry and instant(scope.expiry),
    }
    return {
        "source": scope.source.name,
        **_said({"description": catalog.description}),
        "timezone": catalog.timezone,
        "weekStart": catalog.week_start,
        "scope": scope.visible_reach() | _said(limits),
        "datasets": [
            _described(scope, each)
            for each in datasets
            if not refs or each.name in refs or each.needs in refs
        ],
    }


def _described(scope: Scope, dataset: Dataset) -> Json:
    fields, specs = scope.fields(dataset), scope.embeddings(dataset)
    is_writable = scope.may_write(dataset)
    described = {
        "name": dataset.name,
        "description": dataset.description,
        "key": dataset.key_field.name if dataset.key_field and dataset.key_field in fields else "",
        "fields": [
            _said(
                {
                    "name": field.name,
                    **kind_of(field),
                    "description": field.description,
                    "required": field.required,
                    "semanticSearch": any(field.name in spec.fields for spec in specs),
                }
            )
            for field in fields
        ],
        "edges": [
            _said({**edge.as_document(), "cardinality": "one"}) for edge in scope.edges(dataset)
        ],
        "defaults": _defaults(scope, dataset),
        "partitions": sorted(dataset.partitions),
        "embeddings": [{**spec.as_document(), "version": spec.version} for spec in specs],
        "writable": is_writable,
    }
    return _said(described)


def _defaults(scope: Scope, dataset: Dataset) -> list[str]:
    visible = {field.name for field in scope.fields(dataset)}
    tests = defaults_in_words(scope, guard_of(scope, dataset))
    return [
        f"{each.description} ({test})" if each.description and each.field in visible else test
        for each, test in zip(dataset.defaults, tests, strict=True)
    ]


def _said(keys: dict[str, Any]) -> Json:
    """Every word costs the model tokens, so what is empty or false is left out."""
    return {key: value for key, value in keys.items() if value or type(value) is int}
