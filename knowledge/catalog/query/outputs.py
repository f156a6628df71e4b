"""Resolves the columns of a result, and says what kind each is."""

from typing import Any

from knowledge.catalog.definition import Field, Kind
from knowledge.catalog.definition.fields import NUMERIC
from knowledge.catalog.query.conditions import ORDERED, SCALAR, TEMPORAL, Conditions
from knowledge.catalog.query.grammar import UNITS
from knowledge.catalog.query.naming import Names
from knowledge.catalog.query.plan import Aggregate, Column, Ratio, Selected
from knowledge.catalog.query.rejections import Problem, Problems, Rejected, not_one_of
from providers.messages import Json

QUOTIENT_PLACES = 9

_KINDS_FOR = {
    "count": frozenset(Kind),
    "countDistinct": SCALAR,
    **dict.fromkeys(("sum", "avg"), NUMERIC),
    **dict.fromkeys(("min", "max"), ORDERED),
}


def selected(names: Names, node: str | Json, path: str) -> Selected:
    if isinstance(node, str):
        column, output_id = names.column(node, path), None
    else:
        column, output_id = names.column(node["field"], f"{path}/field"), node.get("id")
    return Selected(_like(column.field, output_id or str(column).replace(".", "_")), column)


def dimension(names: Names, node: Json, path: str) -> Selected:
    if node["kind"] == "field":
        column = column_of_kind(names, node["field"], f"{path}/field", SCALAR, "a dimension")
        return Selected(_like(column.field, node["id"]), column)
    column = column_of_kind(names, node["field"], f"{path}/field", TEMPORAL, "a timeBucket")
    # Weeks do not add up to months, and no period can be split.
    grains = UNITS if column.field.grain in (None, "day") else (str(column.field.grain),)
    if (grain := node["grain"]) not in grains:
        among = "the grains that this period fits"
        raise Rejected(not_one_of("invalid_value", f"{path}/grain", "grain", grain, among, grains))
    return Selected(Field(name=node["id"], kind=Kind.PERIOD, grain=grain), column, grain)


def aggregate(names: Names, conditions: Conditions, node: Json, path: str) -> Aggregate:
    op, problems, column = node["op"], Problems(), None
    with problems.gathering():
        if node.get("field"):
            column = column_of_kind(names, node["field"], f"{path}/field", _KINDS_FOR[op], op)
    with problems.gathering():
        where = conditions.within(node, "where", path)
    problems.raise_any()
    if column is None or op in ("count", "countDistinct"):
        result = Field(name=node["id"], kind=Kind.INTEGER)
    elif op == "avg":
        result = _quotient(node["id"], column.field.currency)
    else:
        result = _like(column.field, node["id"], description="")
    return Aggregate(result, op, column, where)


def ratio(earlier: dict[str, Field], node: Json, path: str) -> Ratio:
    numbers = {name: field for name, field in earlier.items() if field.kind in NUMERIC}
    among = "the earlier metrics that are numbers"
    if unknown := [key for key in ("numerator", "denominator") if node[key] not in numbers]:
        raise Rejected(
            *(
                not_one_of("unknown_metric", f"{path}/{key}", key, node[key], among, numbers)
                for key in unknown
            )
        )
    above, below = numbers[node["numerator"]], numbers[node["denominator"]]
    if above.currency and below.currency not in (None, above.currency):
        fitting = [
            name for name, each in numbers.items() if each.currency in (None, above.currency)
        ]
        message = f"{above.currency} cannot be divided by {below.currency}: nothing is converted."
        raise Rejected(Problem("currency_mismatch", f"{path}/denominator", message, tuple(fitting)))
    currency = None if below.currency else above.currency
    return Ratio(_quotient(node["id"], currency), above.name, below.name)


def column_of_kind(names: Names, name: str, path: str, kinds: frozenset[Kind], use: str) -> Column:
    column = names.column(name, path)
    if column.field.kind in kinds:
        return column
    fitting = [each for each, field in names.nameable().items() if field.kind in kinds]
    what, among = f"the {column.field.kind} field", f"the fields that suit {use}"
    raise Rejected(not_one_of("wrong_field_kind", path, what, name, among, fitting))


def _like(field: Field, output_id: str, **changes: Any) -> Field:
    own = {"name": output_id, "required": False, "capability": None, "column": None}
    return field.model_copy(update=own | changes)


def _quotient(output_id: str, currency: str | None) -> Field:
    kind = Kind.MONEY if currency else Kind.DECIMAL
    return Field(name=output_id, kind=kind, currency=currency, places=QUOTIENT_PLACES)
