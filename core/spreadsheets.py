"""CSV that a spreadsheet neither runs nor alters."""

import csv
import io
import json
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel does not take a CSV file for UTF-8
KEPT_DIGITS = 15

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


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def cell(value: Any) -> str:
    """What a spreadsheet would run or alter gets an apostrophe in front, which marks text."""
    if value is None:
        return ""
    if isinstance(value, str):
        needs_mark = bool(_CHANGED_BY_SPREADSHEETS.match(value))
    elif isinstance(value, Decimal):
        needs_mark, value = len(value.as_tuple().digits) > KEPT_DIGITS, str(value)
    else:
        needs_mark = isinstance(value, int) and abs(value) >= 10**KEPT_DIGITS
    return f"'{value}" if needs_mark else as_text(value)


def csv_lines(rows: Iterable[list[Any]]) -> str:
    return quoted_lines(map(cell, row) for row in rows)


def quoted_lines(rows: Iterable[Iterable[Any]]) -> str:
    """For cells that are safe already."""
    text = io.StringIO()
    # All quoted, or a spreadsheet that splits at semicolons would find a formula inside a cell.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue()
