from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

MAX_TITLE_ROWS = 20
_SAMPLE_ROWS = 100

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
    filled = [(number, row) for number, cells in numbered_rows if (row := _trimmed(cells))]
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
    row = [cell.strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row


def _header_position(rows: list[list[str]], numbers: list[int]) -> int:
    """A title stops short of the table's width, and is sparse or has an empty row below it."""
    widths = Counter(len(row) for row in rows)
    shared = [width for width, count in widths.items() if count > 1 and width > 1]
    width = max(shared or ([1] if len(rows[-1]) == 1 else widths))
    for at, row in enumerate(rows[: MAX_TITLE_ROWS + 1]):
        is_sparse = sum(map(bool, row)) <= width / 2
        is_set_apart = at + 1 < len(rows) and numbers[at + 1] > numbers[at] + 1
        if len(row) >= width or not (is_sparse or is_set_apart):
            return at
    return 0
