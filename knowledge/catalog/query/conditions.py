"""Resolves `where` and `having`: which ops a field takes, and what its values must be."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from knowledge.catalog.definition import Catalog, Dataset, Field, Kind
from knowledge.catalog.definition.fields import NUMERIC, TEXTUAL
from knowledge.catalog.definition.values import BadValue, from_json
from knowledge.catalog.query import grammar
from knowledge.catalog.query.periods import span
from knowledge.catalog.query.plan import Column, Comparison, Condition, Junction, Relative
from knowledge.catalog.query.rejections import Problem, Problems, Rejected, not_one_of
from providers.messages import Json

TEMPORAL = frozenset({Kind.DATE, Kind.TIMESTAMP, Kind.PERIOD})
ORDERED = TEXTUAL | NUMERIC | TEMPORAL
SCALAR = ORDERED | {Kind.BOOLEAN}

_KINDS_FOR = {
    **dict.fromkeys(grammar.EQUALITIES + grammar.MEMBERSHIPS, SCALAR),
    **dict.fromkeys(grammar.COMPARISONS, ORDERED),
    "contains": TEXTUAL | {Kind.TEXT_LIST},
    "startsWith": TEXTUAL,
    **dict.fromkeys(grammar.NULL_TESTS, frozenset(Kind)),
    **dict.fromkeys(grammar.RELATIVES, TEMPORAL),
}


@dataclass(frozen=True, slots=True)
class Conditions:
    column: Callable[[str, str], Column]  # from a name and its path
    catalog: Catalog
    anchor: datetime

    def within(self, node: Json, key: str, path: str = "") -> Condition | None:
        return self.resolve(node[key], f"{path}/{key}") if node.get(key) else None

    def resolve(self, node: Json, path: str) -> Condition:
        if node["kind"] == "predicate":
            return self._predicate(node, path)
        if node["kind"] == "not":
            return Junction("not", (self.resolve(node["item"], f"{path}/item"),))
        problems, items = Problems(), []
        for index, item in enumerate(node["items"]):
            with problems.gathering():
                items.append(self.resolve(item, f"{path}/items/{index}"))
        problems.raise_any()
        return items[0] if len(items) == 1 else Junction(node["kind"], tuple(items))

    def _predicate(self, node: Json, path: str) -> Condition:
        column, op = self.column(node["field"], f"{path}/field"), node["op"]
        if (kind := column.field.kind) not in _KINDS_FOR[op]:
            ops = [name for name, kinds in _KINDS_FOR.items() if kind in kinds]
            among = f"the ops for a field of kind {kind}"
            raise Rejected(not_one_of("invalid_operator", f"{path}/op", "op", op, among, ops))
        if op not in grammar.RELATIVES:
            return _comparison(column, node, path)
        unit, amount = node["unit"], node.get("amount", 1)
        start, end = span(op, unit, amount, self.anchor, self.catalog)
        return Relative(column, op, unit, amount, start, end)


def default_filters(dataset: Dataset) -> tuple[Comparison, ...]:
    """They were checked when the catalog was saved, and may read a field that is hidden."""
    fields = {field.name: field for field in dataset.fields}
    return tuple(
        _comparison(Column((), fields[each.field]), each.as_predicate(dataset.name), "")
        for each in dataset.defaults
    )


def _comparison(column: Column, node: Json, path: str) -> Comparison:
    op, field = node["op"], column.field
    if op in grammar.MATCHES:
        field = Field(name="needle", kind=Kind.TEXT)
    given = {f"{path}/values/{n}": value for n, value in enumerate(node.get("values", ()))}
    if "value" in node:
        given[f"{path}/value"] = node["value"]
    problems, values = Problems(), []
    for at, value in given.items():
        with problems.gathering():
            values.append(_literal(field, value, at))
    problems.raise_any()
    return Comparison(column, op, tuple(values))


def _literal(field: Field, value: Any, path: str) -> Any:
    try:
        return from_json(field, value)
    except BadValue as error:
        raise Rejected(Problem("invalid_value", path, str(error), field.values)) from None
