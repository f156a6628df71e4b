"""What a query must look like, whatever the catalog, and how large it may be."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from knowledge.catalog.definition.catalog import MAX_FIELDS
from knowledge.catalog.definition.fields import MAX_NAME_LENGTH
from knowledge.catalog.query.rejections import MAX_PROBLEMS, Problem, Rejected
from knowledge.catalog.query.shapes import (
    Again,
    Choice,
    Closed,
    Count,
    ListOf,
    Shape,
    Tagged,
    Text,
    TextOr,
    Value,
)

MAX_BYTES = 64 * 1024
MAX_DEPTH = 32
MAX_PREDICATES = 64
MAX_VALUES = 100
MAX_DIMENSIONS = 16
MAX_METRICS = 32
MAX_TAKE = 1000
MAX_RETRIEVED = 100
MAX_AMOUNT = 10_000

EQUALITIES = ("eq", "ne")
COMPARISONS = ("lt", "lte", "gt", "gte")
MATCHES = ("contains", "startsWith")
MEMBERSHIPS = ("in", "notIn")
NULL_TESTS = ("isNull", "isNotNull")
RELATIVES = ("inLast", "inCurrent", "inPrevious")
UNITS = ("day", "week", "month")
QUALITY_PROFILES = ("high-recall-v1",)

_FIELD = Text("a field, as dataset.field or edge.field")
_ID = Text(
    f"an output id: a letter, then up to {MAX_NAME_LENGTH - 1} letters, digits or underscores",
    rf"[A-Za-z][A-Za-z0-9_]{{,{MAX_NAME_LENGTH - 1}}}",
)
_UNIT = Choice(UNITS)
_NESTED = Again(lambda: _CONDITION, "a condition, shaped like `where`")


def _each(ops: tuple[str, ...], **operands: Shape) -> dict[str, Closed]:
    return dict.fromkeys(ops, Closed({"field": _FIELD, **operands}))


_PREDICATE = Tagged(
    "op",
    _each(EQUALITIES + COMPARISONS + MATCHES, value=Value())
    | _each(MEMBERSHIPS, values=ListOf(Value(), MAX_VALUES))
    | _each(NULL_TESTS)
    | _each(("inLast",), amount=Count(MAX_AMOUNT), unit=_UNIT)
    | _each(("inCurrent", "inPrevious"), unit=_UNIT),
)
_ITEMS = Closed({"items": ListOf(_NESTED, MAX_PREDICATES)})
_CONDITION: Tagged = Tagged(
    "kind", {"predicate": _PREDICATE, "and": _ITEMS, "or": _ITEMS, "not": Closed({"item": _NESTED})}
)

_DIMENSION = Tagged(
    "kind",
    {
        "field": Closed({"field": _FIELD, "id": _ID}),
        "timeBucket": Closed({"field": _FIELD, "grain": _UNIT, "id": _ID}),
    },
)
_OF_A_FIELD = Closed({"field": _FIELD, "id": _ID}, {"where": _NESTED})
_EARLIER = Text("the id of an earlier metric")
_METRIC = Tagged(
    "kind",
    {
        "aggregate": Tagged(
            "op",
            {"count": Closed({"id": _ID}, {"field": _FIELD, "where": _NESTED})}
            | dict.fromkeys(("countDistinct", "sum", "avg", "min", "max"), _OF_A_FIELD),
        ),
        "ratio": Closed({"numerator": _EARLIER, "denominator": _EARLIER, "id": _ID}),
    },
)
_SELECT = ListOf(TextOr(_FIELD, Closed({"field": _FIELD}, {"id": _ID})), MAX_FIELDS)
_ORDER = ListOf(
    Closed({"by": Text("an output id or, for records, a field")}, {"dir": Choice(("asc", "desc"))}),
    most=MAX_DIMENSIONS + MAX_METRICS,
    least=0,
)
_SEARCH = Closed(
    {
        "kind": Choice(("semantic",)),
        "using": Text("the name of one of the dataset's embeddings"),
        "text": Text("what to look for, in up to 2,000 characters", r"(?s)(?=.*\S).{1,2000}"),
    },
    {"accuracy": Choice(("approximate", "exact")), "quality": Choice(QUALITY_PROFILES)},
)

_ALWAYS: dict[str, Shape] = {
    "version": Choice(("1",)),
    "from": Text("the name of a dataset"),
    "take": Count(MAX_TAKE),
}
_ANYWHERE: dict[str, Shape] = {
    "where": _CONDITION,
    "afterWrite": Text("the watermark of a write that the query must see"),
}
QUERY = Tagged(
    "mode",
    {
        "records": Closed(_ALWAYS | {"select": _SELECT, "order": _ORDER}, _ANYWHERE),
        "aggregate": Closed(
            _ALWAYS | {"metrics": ListOf(_METRIC, MAX_METRICS)},
            _ANYWHERE
            | {
                "dimensions": ListOf(_DIMENSION, MAX_DIMENSIONS, least=0),
                "having": Again(lambda: _CONDITION, "like `where`, with output ids as fields"),
                "order": _ORDER,
            },
        ),
        "retrieve": Closed(_ALWAYS | {"take": Count(MAX_RETRIEVED), "search": _SEARCH}, _ANYWHERE),
    },
)


def check_structure(query: Any) -> None:
    """Raises Rejected, with every problem that needs no catalog to see."""
    if is_too_large(query):
        raise Rejected(_past_limit(f"be at most {MAX_BYTES // 1024} KB"))
    nodes = list(_containers(query))
    if any(depth > MAX_DEPTH for _, depth in nodes):
        raise Rejected(_past_limit(f"nest at most {MAX_DEPTH} levels deep"))
    problems = list(islice(QUERY.problems(query, ""), MAX_PROBLEMS))
    objects = [node for node, _ in nodes if isinstance(node, dict)]
    if sum(node.get("kind") == "predicate" for node in objects) > MAX_PREDICATES:
        problems.insert(0, _past_limit(f"have at most {MAX_PREDICATES} predicates"))
    if problems:
        raise Rejected(*problems)


def is_too_large(query: Any) -> bool:
    text = json.dumps(query, ensure_ascii=False, separators=(",", ":"))
    return len(text.encode(errors="replace")) > MAX_BYTES


def _containers(value: Any, depth: int = 1) -> Iterator[tuple[Any, int]]:
    if isinstance(value, dict | list):
        yield value, depth
        if depth <= MAX_DEPTH:
            for item in value.values() if isinstance(value, dict) else value:
                yield from _containers(item, depth + 1)


def _past_limit(rule: str) -> Problem:
    return Problem("limit_exceeded", "", f"A query may {rule}.")
