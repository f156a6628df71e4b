"""Reads a file as rows of a dataset, and finds what is wrong with it. Nothing is stored."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from core import progress
from knowledge.catalog.definition import Catalog, Dataset, Field, Kind
from knowledge.catalog.definition.fields import NUMERIC
from knowledge.catalog.definition.values import BadValue, to_json
from knowledge.catalog.uploads import dates, numbers
from knowledge.catalog.uploads.cells import Ambiguous, CellReader
from knowledge.catalog.uploads.matching import chosen_sheet, places_of, quoted, under_its_header
from knowledge.catalog.uploads.sheets import Sheet, sheets_of
from knowledge.readers.source import Source

MAX_PROBLEMS = 100
SAMPLE_ROWS = 10
MARKS = {"point": ".", "comma": ","}
_DATED = (Kind.DATE, Kind.TIMESTAMP, Kind.PERIOD)
_EMPTY: tuple[Any, str] = (None, "\\N")
_COPY_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})


@dataclass(frozen=True, slots=True)
class FileOptions:
    """What a person says of a file that could be read in two ways."""

    sheet: str = ""
    date_order: str = ""
    decimal_mark: str = ""
    timezone: str = ""


@dataclass(frozen=True, slots=True)
class CellProblem:
    row: int | None
    column: str | None
    value: str | None
    message: str

    def __str__(self) -> str:
        place = [f"Row {self.row}" if self.row else None, self.column and f"column “{self.column}”"]
        where = ", ".join(filter(None, [*place, self.value and f"“{self.value}”"]))
        return f"{where}: {self.message}" if where else self.message


@dataclass(frozen=True, slots=True)
class FileColumn:
    heading: str
    field: str | None = None
    kind: str | None = None


@dataclass
class Reading:
    sheet: str
    sheets: list[str]
    rows: int
    columns: list[FileColumn]
    notes: list[str]
    sample: list[dict[str, Any]] = field(default_factory=list)
    problems: list[CellProblem] = field(default_factory=list)  # the first MAX_PROBLEMS
    problem_count: int = 0
    row_of_key: dict[str, int] = field(default_factory=dict)
    lines: bytes = b""  # for COPY

    def fault(self, row: int | None, column: str | None, value: str | None, message: str) -> None:
        self.problem_count += 1
        if self.problem_count <= MAX_PROBLEMS:
            self.problems.append(CellProblem(row, column, value and value[:80], message))

    def heading_of(self, name: str) -> str:
        return next(column.heading for column in self.columns if column.field == name)


def read_rows(file: Source, catalog: Catalog, dataset: Dataset, options: FileOptions) -> Reading:
    sheets = [under_its_header(sheet, dataset) for sheet in sheets_of(file)]
    sheet = chosen_sheet(sheets, dataset, options.sheet)
    header = sheet.table.header
    places = places_of(header, dataset)
    columns = [FileColumn(heading or f"column {at + 1}") for at, heading in enumerate(header)]
    for each in dataset.fields:
        if (at := places.get(each.name)) is not None:
            columns[at] = FileColumn(columns[at].heading, each.name, each.kind.value)
    names = [each.table.sheet for each in sheets if each.table.sheet]
    reading = Reading(sheet.table.sheet, names, len(sheet.table.rows), columns, [*sheet.notes])
    _check_columns(reading, dataset)
    if not reading.problems:
        zoned = catalog.model_copy(update={"timezone": options.timezone or catalog.timezone})
        readers = _readers(sheet, dataset, places, zoned, options)
        _convert(reading, sheet, catalog, dataset, readers)
    if not reading.rows:
        reading.fault(None, None, None, "The file has no rows below its header.")
    return reading


def _check_columns(reading: Reading, dataset: Dataset) -> None:
    found = {column.field for column in reading.columns}
    missing = [each for each in dataset.fields if each.name not in found]
    spare = [column.heading for column in reading.columns if not column.field]
    needed = [each.name for each in missing if each.required or each == dataset.key_field]
    taken = {column.heading for column in reading.columns if column.field}
    if twice := taken.intersection(spare):
        reading.fault(None, None, None, f"Two columns are headed {quoted(twice)}.")
    elif needed or (missing and spare):  # a heading may be misspelled
        lacks = f"The file has no column for {quoted(each.name for each in missing)}"
        has = f", and no field takes {quoted(spare)}. Rename or remove those" if spare else ""
        reading.fault(None, None, None, f"{lacks}{has}.")
    elif missing:
        reading.notes.append(f"Left empty, with no column: {quoted(f.name for f in missing)}.")
    elif spare:
        reading.notes.append(f"Left out, with no field: {quoted(spare)}.")


def _readers(
    sheet: Sheet, dataset: Dataset, places: dict[str, int], catalog: Catalog, options: FileOptions
) -> list[tuple[int | None, CellReader]]:
    def habits(kinds: Iterable[Kind], shown_by: Callable[[list[str]], str | None]) -> Any:
        """What each column shows, or else what all the others agree on."""
        fields = [each for each in dataset.fields if each.kind in kinds and each.name in places]
        own = {each.name: shown_by(sheet.column(places[each.name])) for each in fields}
        shared = set(filter(None, own.values()))
        agreed = shared.pop() if len(shared) == 1 else None
        return {name: habit or agreed for name, habit in own.items()}

    def mark_of(cells: list[str]) -> str | None:
        return numbers.mark_shown_by(cells) or ("." if sheet.is_typed else None)

    orders, marks = habits(_DATED, dates.order_shown_by), habits(NUMERIC, mark_of)

    def reader_of(each: Field) -> CellReader:
        order = options.date_order or orders.get(each.name)
        mark = None if sheet.is_typed else MARKS.get(options.decimal_mark)
        mark = mark or marks.get(each.name)
        return CellReader(each, catalog.zone, order, mark, sheet.is_typed, sheet.has_semicolons)

    return [(places.get(each.name), reader_of(each)) for each in dataset.fields]


def _convert(
    reading: Reading,
    sheet: Sheet,
    catalog: Catalog,
    dataset: Dataset,
    readers: list[tuple[int | None, CellReader]],
) -> None:
    table, key, lines = sheet.table, dataset.key_field, []
    columns = [(at, r.field is key, _converter(r, r.field is key)) for at, r in readers]
    ambiguous: set[int] = set()
    rows = progress.each(table.rows, "Checking rows")
    for number, row in zip(table.row_numbers, rows, strict=True):
        if len(row) > len(table.header):
            reason = "It has more cells than the header. A separator in a value needs quotes."
            reading.fault(number, None, None, reason)
            continue
        cells, is_sound = [], True
        for at, is_key, convert in columns:
            try:
                cell = _EMPTY if at is None else convert(row[at])
                if is_key and (first := reading.row_of_key.setdefault(cell[0], number)) < number:
                    raise BadValue(f"Row {first} has the same key.")
            except BadValue as error:
                assert at is not None
                cell, is_sound = _EMPTY, False
                if not (isinstance(error, Ambiguous) and at in ambiguous):
                    reading.fault(number, reading.columns[at].heading, row[at], str(error))
                if isinstance(error, Ambiguous):
                    ambiguous.add(at)
            cells.append(cell)
        if is_sound and all(cell is _EMPTY for cell in cells):
            reading.rows -= 1  # or a row of dashes would be counted by every query
            continue
        if len(reading.sample) < SAMPLE_ROWS:
            pairs = zip(dataset.fields, cells, strict=True)
            reading.sample.append({f.name: to_json(f, cell[0], catalog) for f, cell in pairs})
        if not reading.problems:
            lines.append("\t".join([text for _, text in cells]) + "\n")
    if left_out := len(table.rows) - reading.rows:
        reading.notes.append(f"Rows left out, with no value in any field: {left_out:,}.")
    reading.lines = b"" if reading.problems else "".join(lines).encode()


def _converter(reader: CellReader, is_key: bool) -> Callable[[str], tuple[Any, str]]:
    """Gives a cell's value and its text for COPY. Most columns repeat, so it remembers them."""

    def convert(text: str) -> tuple[Any, str]:
        if (value := reader.read(text)) is None:
            if is_key or reader.field.required:
                raise BadValue("It is empty, and needs a value.")
            return _EMPTY
        written = json.dumps(value) if isinstance(value, list) else str(value)
        return value, written.translate(_COPY_ESCAPES)

    return convert if is_key else lru_cache(maxsize=5000)(convert)
