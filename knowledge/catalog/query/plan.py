"""A query with every name resolved and the scope written into it. It is all that is compiled."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import datetime
from typing import Any

from knowledge.catalog.definition import Dataset, Edge, EmbeddingSpec, Field, Route, SourceSpec
from knowledge.catalog.query.derived import Derived

Edges = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Column:
    """A field, at the end of the edges that lead to it. In `having`, an output."""

    edges: Edges
    field: Field

    def __str__(self) -> str:
        return ".".join([*self.edges, self.field.name])


@dataclass(frozen=True, slots=True)
class Comparison:
    column: Column
    op: str
    values: tuple[Any, ...] = ()  # typed


@dataclass(frozen=True, slots=True)
class Relative:
    column: Column
    op: str
    unit: str
    amount: int
    # Half-open. They follow from the anchor, so they are no part of the hash.
    start: datetime = field(compare=False)
    end: datetime = field(compare=False)


@dataclass(frozen=True, slots=True)
class Junction:
    kind: str  # and, or, or not with one item
    items: tuple["Condition", ...]


Condition = Comparison | Relative | Junction


@dataclass(frozen=True, slots=True)
class Limit:
    """A partition of which the scope allows only some values."""

    partition: str
    route: Route
    values: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Guard:
    """What a row of a dataset must pass to be read at all."""

    dataset: Dataset
    limits: tuple[Limit, ...]
    defaults: tuple[Comparison, ...]


@dataclass(frozen=True, slots=True)
class Join:
    edges: Edges
    edge: Edge
    guard: Guard


@dataclass(frozen=True, slots=True)
class Selected:
    """A field of a record, or a dimension. With a `grain`, the period that it falls in."""

    result: Field  # named by its output id
    column: Column
    grain: str | None = None


@dataclass(frozen=True, slots=True)
class Aggregate:
    result: Field
    op: str
    column: Column | None
    where: Condition | None


@dataclass(frozen=True, slots=True)
class Ratio:
    result: Field
    numerator: str
    denominator: str


@dataclass(frozen=True, slots=True)
class Ordering:
    by: Column  # in an aggregate, an output
    descending: bool = False


@dataclass(frozen=True, slots=True)
class Search:
    spec: EmbeddingSpec
    text: str
    accuracy: str
    quality: str


@dataclass(frozen=True, slots=True)
class Plan:
    source: SourceSpec
    mode: str
    guard: Guard
    joins: tuple[Join, ...]  # each after the one that it starts from
    where: Condition | None
    selected: tuple[Selected, ...]
    metrics: tuple[Aggregate | Ratio, ...]
    having: Condition | None
    order: tuple[Ordering, ...]
    search: Search | None
    take: int
    # Every capability that the names in it took.
    capabilities: frozenset[str] = field(compare=False)
    anchor: datetime = field(compare=False)
    after_write: str | None = field(compare=False)

    @property
    def dataset(self) -> Dataset:
        return self.guard.dataset

    @property
    def guards(self) -> list[Guard]:
        """One for each dataset that it reads."""
        every = [self.guard, *(join.guard for join in self.joins)]
        return list({guard.dataset.name: guard for guard in every}.values())

    @property
    def results(self) -> list[Field]:
        """The columns of its rows, each named by its output id."""
        return [each.result for each in self.selected] + [each.result for each in self.metrics]

    @property
    def relatives(self) -> list[Relative]:
        filters = [each.where for each in self.metrics if isinstance(each, Aggregate)]
        tests = [test for each in (self.where, *filters, self.having) for test in tests_in(each)]
        return [test for test in tests if isinstance(test, Relative)]

    @property
    def hash(self) -> str:
        """The same for two plans that give the same rows from the same anchor and data."""
        text = json.dumps(self, default=_meaning, sort_keys=True)
        return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def tests_in(condition: Condition | None) -> Iterator[Comparison | Relative]:
    if isinstance(condition, Junction):
        for item in condition.items:
            yield from tests_in(item)
    elif condition:
        yield condition


def _meaning(part: Any) -> Any:
    """What of each part bears on the rows. A description does not."""
    match part:
        case SourceSpec():
            return [part.key, part.catalog.timezone, part.catalog.week_start]
        case Derived():
            return part.identity
        case Dataset():
            return [part.name, part.key, part.table_schema, part.table]
        case Field():
            return [part.name, part.kind, part.currency, part.scale, part.grain, part.column]
        case Edge():
            return [part.name, part.field, part.target]
        case EmbeddingSpec():
            return [part.name, part.version, part.fields]
    if is_dataclass(part):
        return {each.name: getattr(part, each.name) for each in fields(part) if each.compare}
    return str(part)
