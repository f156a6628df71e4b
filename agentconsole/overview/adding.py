"""Adds sources up inside PostgreSQL, so that only the sums reach Python."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db import connection
from django.db.models import Model, QuerySet

from agentconsole.overview.figures import FIELDS, STORED, SUMMED, Figures

_TYPES = {"total_seconds": "float", "slowest_seconds": "float", "known_cost_usd": "numeric"}


@dataclass(frozen=True, slots=True)
class Source:
    rows: QuerySet[Any]
    measures: Mapping[str, Any]  # what one row adds to each field of Figures, or NULL

    def where(self, *conditions: Any, **lookups: Any) -> "Source":
        return Source(self.rows.filter(*conditions, **lookups), self.measures)


@dataclass(frozen=True, slots=True)
class Sql:
    text: str
    parameters: Sequence[Any]

    def rows(self) -> Iterator[tuple[Any, ...]]:
        with connection.cursor() as cursor:
            cursor.execute(self.text, self.parameters)
            while some := cursor.fetchmany(2000):
                yield from some


def union(sources: Iterable[Source], keys: Mapping[str, Any], fields: Sequence[str]) -> Sql:
    """The rows of all sources. Its columns are the names of `keys`, then `fields`."""
    selects: list[str] = []
    parameters: list[Any] = []
    for source in sources:
        measured = {name: source.measures[name] for name in fields if name in source.measures}
        rows = source.rows.order_by().values_list(*keys.values(), *measured.values())
        text, values = rows.query.sql_with_params()
        figures = (f"{n if n in measured else 'NULL'}::{_type_of(n)} AS {n}" for n in fields)
        selects.append(
            f"SELECT {_list(*keys, *figures)} FROM ({text}) AS source ({_list(*keys, *measured)})"
        )
        parameters += values
    return Sql(" UNION ALL ".join(selects), parameters)


def totals(fields: Sequence[str] = FIELDS) -> str:
    """The aggregates that merge rows of a `union`."""
    return _list(*(f"coalesce({_aggregate(name)}, 0)" for name in fields))


def merged(parts: Sql, *keys: str) -> Sql:
    """One row of a `union` for each value of `keys`."""
    figures = (f"{_aggregate(name)}::{_type_of(name)} AS {name}" for name in FIELDS)
    text = f"SELECT {_list(*keys, *figures)} FROM ({parts.text}) AS parts GROUP BY {_list(*keys)}"
    return Sql(text, parts.parameters)


def by_day(sources: Iterable[Source], name: Any) -> Iterator[tuple[date, str, Figures]]:
    """In order of day, and then of the expression `name`."""
    parts = union(sources, {"day": "day", "name": name}, FIELDS)
    statement = f"""
        SELECT day, name COLLATE "C", {totals()} FROM ({parts.text}) AS parts
        GROUP BY 1, 2 ORDER BY 1, 2"""
    rows = Sql(statement, parts.parameters).rows()
    return ((row[0], row[1], Figures(*row[2:])) for row in rows)


def store(table: type[Model], sources: Iterable[Source], *keys: str, **fixed: Any) -> None:
    """Adds a row to `table` for each value of `keys`. Columns in `fixed` are the same in all."""
    parts = union(sources, {key: key for key in keys}, STORED)
    columns = _list(*map(connection.ops.quote_name, [*fixed, *keys, *STORED]))
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table._meta.db_table} ({columns})"
            f" SELECT {_list(*['%s'] * len(fixed), *keys, totals(STORED))}"
            f" FROM ({parts.text}) AS parts GROUP BY {_list(*keys)} ORDER BY {_list(*keys)}",
            [*fixed.values(), *parts.parameters],
        )


def _aggregate(field: str) -> str:
    return f"{'sum' if field in SUMMED else 'max'}({field})"


def _type_of(field: str) -> str:
    return _TYPES.get(field, "int")


def _list(*items: str) -> str:
    return ", ".join(items)
