import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from core import progress

MAX_TITLE_ROWS = 20
_SAMPLE_ROWS = 100
_NUMBER = re.compile(r"[-+(]?[$£€¥₹]? ?\d[\d.,:/ -]*[%$£€]?\)?")

NumberedRow = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    """No row is empty, and each is at least as long as the header."""

    sheet: str
    title: list[str]  # the lines above the header
    header: list[str]
    rows: list[list[str]]
    row_numbers: list[int]  # as the person's editor shows them


def find_table(sheet: str, numbered_rows: Iterable[NumberedRow]) -> Table | None:
    found = ((number, row) for number, cells in numbered_rows if (row := _trimmed(cells)))
    filled = list(progress.each(found, "Reading rows"))
    if not filled:
        return None
    margin = min(next(at for at, cell in enumerate(row) if cell) for _, row in filled)
    numbers = [number for number, _ in filled]
    rows = [row[margin:] for _, row in filled]
    at = _header_position(rows[:_SAMPLE_ROWS], numbers)
    title = [" ".join(filter(None, row)) for row in rows[:at]]
    header, body = rows[at], rows[at + 1 :]
    # A title may start further left than its table.
    while not any(row[0] for row in (header, *body)):
        header, body = header[1:], [row[1:] for row in body]
    body = [row + [""] * (len(header) - len(row)) for row in body]
    return Table(sheet, title, header, body, numbers[at + 1 :])


def _trimmed(cells: list[str]) -> list[str]:
    # Fixed-width exports pad with NUL, and cells pasted from the web have no-break spaces.
    row = [cell.replace("\0", "").replace("\xa0", " ").strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row


def _header_position(rows: list[list[str]], numbers: list[int]) -> int:
    """A title stops short of the table's width, and is sparse or lies above column names."""
    widths = Counter(len(row) for row in rows)
    shared = [width for width, count in widths.items() if count > 1 and width > 1]
    width = max(shared or ([1] if len(rows[-1]) == 1 else widths))
    full = next(at for at, row in enumerate(rows) if len(row) >= width)
    if not 0 < full <= MAX_TITLE_ROWS:
        return 0
    is_set_apart = numbers[full] > numbers[full - 1] + 1
    has_numbers_below = any(map(_has_number, rows[full + 1 : full + 2]))
    if not _has_number(rows[full]) and (is_set_apart or has_numbers_below):
        return full
    return next((at for at in range(full) if sum(map(bool, rows[at])) > width / 2), full)


def _has_number(row: list[str]) -> bool:
    return any(_NUMBER.fullmatch(cell) for cell in row)
