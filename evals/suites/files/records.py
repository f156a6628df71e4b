"""The rows of a table or the objects of a JSON file, each with its place in the file."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

from django.conf import settings
from django.utils.text import normalize_newlines

from core import progress
from core.allowance import most_values_in
from core.errors import Invalid, TooLarge
from core.parsing import parse_json
from evals.suites.files.tables import tables_within
from evals.suites.services import MAX_CASES, require_room
from knowledge.readers.decoding import text_of
from knowledge.readers.isolation import run_isolated
from knowledge.readers.source import Source
from knowledge.readers.tables import Table

MAX_FILE_BYTES = 20 << 20
MAX_COLUMNS = 200
MAX_JSON_VALUES = 2_500_000
MAX_SECONDS = 30

_STARTS_AS_JSON = re.compile(rb'(?:\xef\xbb\xbf)?[\s\[]*\{\s*"')
# Besides commas: comments, the byte order marks of joined files, and a chat's code fence.
_BETWEEN_VALUES = re.compile(r"(?:[\s,\ufeff]|```\w*|(?://|#).*)*+")
_WRAPPERS = ("cases", "data", "items", "examples", "rows")


class Cell(str):
    """Text from a table, where it may stand for a list or an object."""


@dataclass(frozen=True, slots=True)
class Record:
    place: str  # such as "Line 7"
    values: dict[str, Any]  # by column, without the empty ones
    problem: str = ""


@dataclass(frozen=True, slots=True)
class Sheet:
    name: str  # empty unless it is a workbook's
    columns: list[str]
    records: list[Record]


def read_sheets(name: str, file: IO[bytes]) -> list[Sheet]:
    source = Source(name, file.read(MAX_FILE_BYTES + 1), settings.TEXT_ENCODINGS)
    if len(source.data) > MAX_FILE_BYTES:
        raise TooLarge(f"A file of cases may be {MAX_FILE_BYTES >> 20} MiB. Split it.")
    if source.suffix in ("jsonl", "ndjson", "json") or _STARTS_AS_JSON.match(source.data):
        if most_values_in(source.data) > MAX_JSON_VALUES:
            raise TooLarge(f"A file of cases may hold {MAX_JSON_VALUES:,} JSON values. Split it.")
        sheets = [_json_sheet(normalize_newlines(text_of(source)))]
    else:
        limits = (MAX_CASES, 2 * MAX_FILE_BYTES)
        tables = run_isolated(tables_within, source, *limits, max_seconds=MAX_SECONDS)
        if tables is None:
            size = f"{MAX_CASES:,} rows and {MAX_FILE_BYTES >> 20} MiB of text"
            raise TooLarge(f"A file of cases may hold {size}. Split it among several suites.")
        _require_few(max((len(table.header) for table in tables), default=0))
        sheets = [_table_sheet(table) for table in tables]
    _require_few(len({column for sheet in sheets for column in sheet.columns}))
    return sheets


def _require_few(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise TooLarge(f"A file of cases may have {MAX_COLUMNS} columns.")


def _table_sheet(table: Table) -> Sheet:
    named: dict[str, None] = {}
    for number, heading in enumerate(table.header, 1):
        column = heading or f"column {number}"
        while column in named:
            column += f" ({number})"
        named[column] = None
    columns, records = list(named), []
    for number, row in zip(table.row_numbers, table.rows, strict=True):
        if row == table.header:  # as where two files were joined
            continue
        place = f"Row {number} of “{table.sheet}”" if table.sheet else f"Line {number}"
        values = {column: Cell(cell) for column, cell in zip(columns, row, strict=False) if cell}
        problem = (
            f"It has {len(row)} cells, and the header names {len(columns)}. "
            "Name every column, and put quotation marks around text that holds the separator."
        )
        records.append(Record(place, values, problem * (len(row) > len(columns))))
    return Sheet(table.sheet, columns, records)


def _json_sheet(text: str) -> Sheet:
    placed = list(islice(_json_values(text), MAX_CASES + 1))
    if len(placed) == 1 and (items := _items_of(placed[0][1])) is not None:
        placed = [(f"Item {n}", item) for n, item in enumerate(items[: MAX_CASES + 1], 1)]
    require_room(len(placed))
    records = [_json_record(place, value) for place, value in progress.each(placed, "Reading rows")]
    columns = dict.fromkeys(column for record in records for column in record.values)
    return Sheet("", list(columns), records)


def _json_values(text: str) -> Iterator[tuple[str, Any]]:
    """One after another, whether each has one line or several."""
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # An object that is not closed on its own line is found out only on the next.
            at = line if text.startswith('{"', start) else error.lineno
            raise Invalid(f"Line {at}: This is not valid JSON: {error.msg}.") from None
        except (ValueError, RecursionError):
            raise Invalid(f"Line {line}: This is nested too deep, or a number is huge.") from None
        yield f"Line {line}", value


def _items_of(value: Any) -> list[Any] | None:
    if isinstance(value, dict) and not value.keys() & {"input", "question"}:
        value = next((value[key] for key in _WRAPPERS if key in value), None)
    return value if isinstance(value, list) else None


def _json_record(place: str, value: Any) -> Record:
    try:
        value = parse_json("", load=lambda _: value)
    except (Invalid, TooLarge) as error:
        return Record(place, {}, error.message.replace("The body", "It"))
    match value:
        case {"item": dict() as item, **others}:  # as OpenAI's Evals API takes them
            value = others | item
        case str() | list():
            value = {"input": value}
        case dict():
            pass
        case _:
            return Record(place, {}, "This must be an object of keys and values.")
    return Record(place, {key: each for key, each in value.items() if each not in (None, "")})
