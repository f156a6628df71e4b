"""A CSV file, a workbook or a Parquet file, as tables of text."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from core import progress
from knowledge.catalog.definition.fields import nfc
from knowledge.catalog.uploads import numbers
from knowledge.readers.containers import suffix_by_content
from knowledge.readers.source import Source, Unreadable, blaming_the_file, too_large
from knowledge.readers.tables import Table, read_tables

MAX_ROWS = 1_000_000
_PARQUET = b"PAR1"
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt|totale|totaal)\W*", re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    table: Table
    # A workbook's or Parquet's numbers are written by us, and so always with a point.
    is_typed: bool
    # Then it was probably saved where 1.250 is a thousand and more.
    has_semicolons: bool = False
    notes: tuple[str, ...] = ()

    def column(self, at: int) -> list[str]:
        return [row[at] for row in self.table.rows]


def sheets_of(file: Source) -> list[Sheet]:
    if file.data.startswith(_PARQUET) or file.suffix == "parquet":
        with blaming_the_file("Parquet file"):
            return [Sheet(_parquet(file.data), is_typed=True)]
    with blaming_the_file("spreadsheet"):
        suffix = suffix_by_content(file.data)
    if suffix not in (None, "xlsx", "xls"):
        raise Unreadable(f"This is a {suffix} file. Upload CSV, Excel or Parquet.")
    if not (tables := read_tables(file)):
        raise Unreadable("The file is empty.", code="empty")
    for table in tables:
        _require_few(len(table.rows))
    start = file.data[:4096]
    has_semicolons = start.count(b";") >= max(2, start.count(b"\n"), start.count(b","))
    return [_without_furniture(Sheet(table, bool(table.sheet), has_semicolons)) for table in tables]


def folded(name: str) -> str:
    """The same for `Venue ID`, `venue_id` and `venueId`."""
    return "".join(filter(str.isalnum, nfc(name).casefold()))


def _without_furniture(sheet: Sheet) -> Sheet:
    """Headers that repeat where files were joined, and a total that would count twice."""
    table = sheet.table
    kept = [at for at, row in enumerate(table.rows) if row != table.header]
    notes = []
    if len(kept) > 1 and _is_total(table.rows[kept[-1]], [table.rows[at] for at in kept[:-1]]):
        notes.append(f"Row {table.row_numbers[kept.pop()]} is a total, and is left out.")
    rows, numbered = [table.rows[at] for at in kept], [table.row_numbers[at] for at in kept]
    return replace(sheet, table=replace(table, rows=rows, row_numbers=numbered), notes=tuple(notes))


def _is_total(last: list[str], above: list[list[str]]) -> bool:
    if not any(map(_TOTAL.fullmatch, last)):
        return False
    for at, cell in enumerate(last):
        cells = [cell, *(row[at] for row in above if at < len(row))]
        mark = numbers.mark_shown_by(cells) or "."
        total, *parts = (numbers.number_in(each, mark) for each in cells)
        if total is not None and abs(total - sum(filter(None, parts))) < Decimal("0.005"):
            return True
    return False


def _parquet(data: bytes) -> Table:
    # The default allocator reserves more address space than the child may have.
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"
    import pyarrow.parquet  # slow to load

    file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
    _require_few(file.metadata.num_rows)
    table = file.read(use_threads=False)
    names = [name for name in table.column_names if not name.startswith("__index_level_")]
    cells = zip(*(_texts(table[name]) for name in names), strict=True)
    rows = [list(row) for row in progress.each(cells, "Reading rows", table.num_rows)]
    return Table("", [], names, rows, list(range(1, len(rows) + 1)))


def _texts(column: Any) -> Iterator[str]:
    import pyarrow

    kind = column.type
    if pyarrow.types.is_timestamp(kind):
        column = column.cast(pyarrow.timestamp("us", kind.tz and "UTC"), safe=False)
    if pyarrow.types.is_nested(kind):
        values = column.to_pylist()
        return ("" if v is None else json.dumps(v, ensure_ascii=False, default=str) for v in values)
    if not isinstance(kind, pyarrow.BaseExtensionType):  # such as a UUID
        column = column.cast(pyarrow.large_string())
    return ("" if value is None else str(value).strip() for value in column.to_pylist())


def _require_few(rows: int) -> None:
    if rows > MAX_ROWS:
        raise too_large(f"The file has more than {MAX_ROWS:,} rows")
