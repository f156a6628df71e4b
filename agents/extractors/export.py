"""Extractions as CSV or JSON Lines, a batch at a time."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Max

from agents.extractors.models import Extraction, ExtractionQuerySet

BATCH = 200
FACTS = ["document", "source", "scope", "version", "agent", "revision", "status", "error"]
BYTE_ORDER_MARK = "\ufeff"  # without it, Excel does not take a CSV file for UTF-8
MOST_EXACT_NUMBER = 10**15 - 1  # a spreadsheet keeps fifteen digits

_CHANGED_BY_SPREADSHEETS = re.compile(
    r"""
    [\t\r\n'] | \s*[-=+@\uff0d\uff1d\uff0b\uff20]  # a formula, in full width too, or our own mark
    | \s*( 0\d+([.,]\d+)?                          # leading zeros
         | \d{12,}                                 # shown as 1.2E+11, and rounded past 15 digits
         | \d+\.\d*0                               # trailing zeros
         | \d+(\.\d+)?[eE][-+]?\d+                 # a code such as 12E4
    )\s*\Z
    """,
    re.VERBOSE,
)


def as_jsonl(extractions: ExtractionQuerySet) -> Iterator[str]:
    for batch in _batches(extractions):
        rows = (_facts(extraction) | {"output": extraction.output} for extraction in batch)
        # Escaped to ASCII, since some readers end a line at U+2028.
        yield "".join(f"{json.dumps(row)}\n" for row in rows)


def as_csv(extractions: ExtractionQuerySet) -> Iterator[str]:
    """A column for each key of any output, those of the latest contract first."""
    layouts = extractions.values("columns").annotate(latest=Max("id")).order_by("-latest")
    keys = list(dict.fromkeys(key for layout in layouts for key in layout["columns"]))
    yield BYTE_ORDER_MARK + csv_lines([[*FACTS, *(f"output.{key}" for key in keys)]])
    for batch in _batches(extractions):
        yield csv_lines(_row(extraction, keys) for extraction in batch)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def cell(value: Any) -> str:
    """What a spreadsheet would run or alter gets an apostrophe in front, which marks text."""
    if value is None:
        return ""
    if isinstance(value, str):
        needs_mark = bool(_CHANGED_BY_SPREADSHEETS.match(value))
    else:
        needs_mark = isinstance(value, int) and abs(value) > MOST_EXACT_NUMBER
    return f"'{value}" if needs_mark else as_text(value)


def _batches(extractions: ExtractionQuerySet) -> Iterator[list[Extraction]]:
    rows, last = extractions.with_document().order_by("id"), 0
    while batch := list(rows.filter(id__gt=last)[:BATCH]):
        yield batch
        last = batch[-1].id


def _facts(extraction: Extraction) -> dict[str, Any]:
    document = extraction.version.document
    values = [
        *(str(document.id), document.source, document.scope, extraction.version.number),
        *(extraction.agent_name or None, extraction.revision, extraction.status),
        extraction.error and extraction.error["message"],
    ]
    return dict(zip(FACTS, values, strict=True))


def _row(extraction: Extraction, keys: list[str]) -> list[Any]:
    return [*_facts(extraction).values(), *map((extraction.output or {}).get, keys)]


def csv_lines(rows: Iterable[list[Any]]) -> str:
    text = io.StringIO()
    # All quoted, or a spreadsheet that splits at semicolons would find a formula inside a cell.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(cell, row) for row in rows)
    return text.getvalue()
