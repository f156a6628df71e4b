"""A chart's presentation, and whether it fits the columns and rows of a dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from knowledge.catalog.definition import Field, Kind
from knowledge.catalog.definition.catalog import MAX_FIELDS
from knowledge.catalog.definition.fields import LISTS, NUMERIC
from knowledge.catalog.query.rejections import Problem, Rejected, not_one_of, quoted
from knowledge.catalog.query.shapes import Choice, Closed, ListOf, Tagged, Text
from providers.messages import Json

MAX_SERIES = 8
ALONG_A_LINE = NUMERIC | {Kind.PERIOD, Kind.DATE, Kind.TIMESTAMP}

_COLUMN = Text("the id of a column of the dataset")
_FORMAT = Choice(("money", "number", "percent"))
_Y = ListOf(_COLUMN, MAX_SERIES)
_PLOT = Closed({"x": _COLUMN, "y": _Y}, {"series": _COLUMN, "format": _FORMAT})
PRESENTATION = Tagged(
    "type",
    {
        "bar": _PLOT,
        "line": _PLOT,
        "table": Closed({}, {"columns": ListOf(_COLUMN, MAX_FIELDS)}),
        "number": Closed({"y": _Y}, {"format": _FORMAT}),
    },
)


@dataclass(frozen=True, slots=True)
class Presentation:
    type: str
    x: str = ""
    y: Sequence[str] = ()
    series: str = ""
    columns: Sequence[str] = ()
    format: str = ""


def checked(given: Any, fields: Sequence[Field], rows: Sequence[Json], path: str) -> Json:
    """What was given, without its null keys. Raises Rejected."""
    if problems := list(PRESENTATION.problems(given, path)):
        raise Rejected(*problems)
    document = {key: value for key, value in given.items() if value is not None}
    if problems := misfits(Presentation(**document), fields, rows, path):
        raise Rejected(*problems)
    return document


def misfits(
    chart: Presentation, fields: Sequence[Field], rows: Sequence[Json], path: str = ""
) -> list[Problem]:
    columns = {field.name: field for field in fields}
    return (
        list(_of_columns(chart, columns, path))
        or list(_of_units(chart, [columns[name] for name in chart.y], path))
        or list(_of_rows(chart, columns, rows, path))
    )


def _of_columns(chart: Presentation, columns: dict[str, Field], path: str) -> Iterator[Problem]:
    scalar = frozenset(Kind) - LISTS
    uses = [
        ("x", chart.x, ALONG_A_LINE if chart.type == "line" else scalar),
        ("series", chart.series, scalar),
        *((f"y/{n}", name, NUMERIC) for n, name in enumerate(chart.y)),
        *((f"columns/{n}", name, frozenset(Kind)) for n, name in enumerate(chart.columns)),
    ]
    used: set[str] = set()
    for key, name, kinds in (use for use in uses if use[1]):
        at, role = f"{path}/{key}", key.partition("/")[0]
        fitting = [each for each, field in columns.items() if field.kind in kinds]
        among = f"the columns that suit {role} in a {chart.type}"
        if name not in columns:
            yield not_one_of("unknown_column", at, role, name, among, fitting)
        elif name not in fitting:
            what = f"the {columns[name].kind} column"
            yield not_one_of("wrong_column_kind", at, what, name, among, fitting)
        elif name in used:
            others = tuple(each for each in fitting if each not in used)
            yield Problem("duplicate_column", at, f"{quoted(name)} is used twice.", others)
        used.add(name)


def _of_units(chart: Presentation, measures: list[Field], path: str) -> Iterator[Problem]:
    if chart.series and len(measures) > 1:
        message = 'With a "series", "y" takes one column.'
        yield Problem("invalid_value", f"{path}/y", message, tuple(chart.y))
    if chart.x and len({field.currency for field in measures}) > 1:
        units = ", ".join(f"{each.name} is {each.currency or 'a number'}" for each in measures)
        message = f"One axis has one unit, but {units}. Make a chart for each."
        yield Problem("mixed_units", f"{path}/y", message)
    fitting = [
        name
        for name, needs_money in [("money", True), ("percent", False)]
        if all(bool(field.currency) == needs_money for field in measures)
    ]
    if chart.format not in ("", "number", *fitting):
        among, at = 'the formats that suit "y"', f"{path}/format"
        yield not_one_of("invalid_value", at, "format", chart.format, among, [*fitting, "number"])


def _of_rows(
    chart: Presentation, columns: dict[str, Field], rows: Sequence[Json], path: str
) -> Iterator[Problem]:
    """A chart adds nothing up, since an average of averages would be wrong."""
    if chart.type == "number" and len(rows) > 1:
        message = f"A number shows one row, and the dataset has {len(rows)}."
        yield Problem("ambiguous_chart", f"{path}/type", message, ("bar", "line", "table"))
    drawn = [name for name in (chart.x, *chart.y) if chart.x and columns[name].kind in NUMERIC]
    for name in drawn:  # an outside table may hold NaN or Infinity
        if not all(Decimal(row[name] or 0).is_finite() for row in rows):
            message = f"{quoted(name)} holds a value that is not a finite number."
            yield Problem("invalid_value", f"{path}/type", message, ("table",))
    if chart.x and not _tell_apart(rows, chart.x, chart.series):
        others = [name for name in columns if name not in (chart.x, *chart.y)]
        fitting = tuple(name for name in others if _tell_apart(rows, chart.x, name))
        message = (
            f"Several rows would be drawn in one place along {quoted(chart.x)}. "
            'Give a "series" that tells them apart, or use a table.'
        )
        yield Problem("ambiguous_chart", f"{path}/series", message, fitting)


def _tell_apart(rows: Sequence[Json], x: str, series: str) -> bool:
    return len({repr((row[x], row.get(series))) for row in rows}) == len(rows)
