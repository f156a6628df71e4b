"""Tables that only white space divides.

Cells are followed in the order that they were drawn: down a cell, then rightwards. Columns of
prose are drawn whole, so they never make row after row. Distances are in heights of a line.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import mean

from knowledge.readers.formats.pdf.geometry import Box, Extent, Layout, Word, around, merged

MIN_ROWS = 3
MIN_GUTTER = 0.7
MAX_LEADING = 0.6  # between the lines of one cell
MAX_ROW_GAP = 2.5
MAX_LABELS = 2  # between a header and its first values
MIN_PROSE_WORDS = 4  # in a line, on average

_LIST_MARK = re.compile(r"[^\w\s]|o|[(\[]?(\d[\d.]*|\w{1,4}[.)\]])[.)\]]?")


@dataclass(slots=True, eq=False)
class Phrase(Box):
    """Words on one line with no gutter between them."""

    words: list[Word]


Cell = list[Phrase]
Row = list[Cell]


def aligned_tables(words: list[Word]) -> Iterator[Layout]:
    run: list[Row] = []
    columns: list[Extent] = []
    for row in _rows(_phrases(words)):
        if run and len(row) > 1:
            row = [part for cell in row for part in _parted(cell, columns)]
        if run and not _belongs(run, row, columns):
            yield from _layout(run, columns)
            run, columns = [], []
        if run or len(row) > 1:
            run.append(row)
            columns = merged([*columns, *map(_extent, row)])
    yield from _layout(run, columns)


def _phrases(words: list[Word]) -> Iterator[Phrase]:
    start = 0
    for index, (last, word) in enumerate(pairwise(words), 1):
        gutter = MIN_GUTTER * (last.bottom - last.top)
        is_near = word.left - last.right <= gutter and last.left - word.right <= gutter
        if not (is_near and (word.top == last.top or last.is_level_with(word))):
            yield _phrase(words[start:index])
            start = index
    if words:
        yield _phrase(words[start:])


def _phrase(words: list[Word]) -> Phrase:
    box = around(words)
    return Phrase(box.left, box.top, box.right, box.bottom, words)


def _rows(phrases: Iterator[Phrase]) -> Iterator[Row]:
    row: Row = []
    for phrase in phrases:
        if row and _wraps(row, phrase):
            row[-1].append(phrase)
        elif row and _is_beside(row[-1], phrase):
            if len(row) == 1:
                first_line = _first_line(row[0], phrase)
                yield from ([[above]] for above in row[0][:first_line])
                row = [row[0][first_line:]]
            row.append([phrase])
        else:
            yield from filter(None, [row])
            row = [[phrase]]
    yield from filter(None, [row])


def _wraps(row: Row, phrase: Phrase) -> bool:
    last = row[-1][-1]
    return (
        last.bottom < phrase.middle
        and phrase.top - last.bottom < MAX_LEADING * last.height
        and phrase.left < last.right
        and phrase.right > last.left
        and (len(row) == 1 or phrase.left > row[-2][0].right)
    )


def _is_beside(cell: Cell, phrase: Phrase) -> bool:
    # A taller cell that is centred, or set on the row's floor, starts above its neighbour.
    is_near = cell[0].top - 4 * phrase.height < phrase.middle < cell[-1].bottom
    return is_near and phrase.left > cell[-1].right


def _first_line(stack: Cell, beside: Phrase) -> int:
    """Where a row's first cell starts, since the text above a table runs on into it."""
    overhang = max(0, stack[-1].bottom - beside.bottom)  # a centred cell has as much above
    line = len(stack) - 1
    while line and stack[line - 1].middle > beside.top - overhang:
        if stack[line - 1].right > beside.left:
            break
        line -= 1
    return line


def _parted(cell: Cell, columns: list[Extent]) -> list[Cell]:
    """A column's widest entry may come as near to the next as words do to each other."""
    words = cell[0].words
    if len(cell) > 1 or len(words) == 1 or len(_columns_under(cell, columns)) < 2:
        return [cell]
    cuts = [
        at
        for at, word in enumerate(words)
        if at and any(abs(word.left - left) < 1 for left, _ in columns)
    ]
    return [[_phrase(words[start:end])] for start, end in pairwise([0, *cuts, len(words)])]


def _belongs(run: list[Row], row: Row, columns: list[Extent]) -> bool:
    is_placed = _fits(row, columns) or (len(run) == 1 and _alternates(run[0], row))
    return (is_placed and _follows(run, row)) or _opens_body(run, row)


def _alternates(names: Row, values: Row) -> bool:
    """Short values may all lie beside their names, and none under one."""
    if len(names) != len(values):
        return False
    pairs = (_extent(name + value) for name, value in zip(names, values, strict=True))
    return len(merged(pairs)) == len(names)


def _opens_body(run: list[Row], row: Row) -> bool:
    """A label such as Revenue, below the empty corner of a header that has only the years."""
    if len(row) > 1 or any(len(above) > 1 for above in run[1:]) or len(run) > MAX_LABELS:
        return False
    corner = run[0][0][0]
    return _extent(row[0])[1] < corner.left and abs(_gap(run[-1], row)) < corner.height


def _follows(run: list[Row], row: Row) -> bool:
    line = run[-1][0][0].height
    gap = _gap(run[-1], row)
    if len(row) > 1:
        return -line < gap < MAX_ROW_GAP * line
    # A lone cell keeps the table's spacing and type, unlike the caption of the next table.
    usual = _gap(*run[-2:]) if len(run) > 1 else 0
    return -line < gap < usual + line / 4 and row[0][0].height < 1.1 * line


def _gap(above: Row, below: Row) -> float:
    return min(cell[0].top for cell in below) - max(cell[-1].bottom for cell in above)


def _fits(row: Row, columns: list[Extent]) -> bool:
    under = [_columns_under(cell, columns) for cell in row]
    taken = [column for found in under for column in found]
    return all(len(found) < 2 for found in under) and 0 < len(taken) == len(set(taken))


def _extent(cell: Cell) -> Extent:
    return min(phrase.left for phrase in cell), max(phrase.right for phrase in cell)


def _columns_under(cell: Cell, columns: list[Extent]) -> list[int]:
    left, right = _extent(cell)
    return [at for at, (start, end) in enumerate(columns) if start <= right and left <= end]


def _layout(run: list[Row], columns: list[Extent]) -> Iterator[Layout]:
    full = [at for at, row in enumerate(run) if len(row) > 1]
    if len(full) < max(MIN_ROWS, len(run) / 2) or len(columns) < 2:
        return
    rows: list[list[list[Word]]] = [[[] for _ in columns] for _ in run]
    for cells, row in zip(rows, run, strict=True):
        for cell in row:
            cells[_columns_under(cell, columns)[0]] += (w for line in cell for w in line.words)
    if all(map(_is_running_text, zip(*rows, strict=True))):
        yield Layout(rows, columns, is_prose=True)
    elif not _is_list(rows):
        yield _with_names_over_values(Layout(rows[: full[-1] + 1], columns))


def _is_running_text(column: tuple[list[Word], ...]) -> bool:
    lines = [cell for cell in column if cell]
    run_on = mean(line[0].text[0].islower() for line in lines)
    return mean(map(len, lines)) >= MIN_PROSE_WORDS and run_on > 1 / 3


def _is_list(rows: list[list[list[Word]]]) -> bool:
    marks = (" ".join(word.text for word in cell) for row in rows for cell in row[:-1] if cell)
    return all(map(_LIST_MARK.fullmatch, marks))


def _with_names_over_values(table: Layout) -> Layout:
    """A name and its values are one column, even if they are set to different sides of it."""
    header, *body = table.rows
    for name in reversed(range(len(header))):
        if not header[name] or any(row[name] for row in body):
            continue
        unnamed = [at for at in (name + 1, name - 1) if 0 <= at < len(header) and not header[at]]
        if unnamed:
            at = min(name, unnamed[0])
            table.columns[at : at + 2] = [(table.columns[at][0], table.columns[at + 1][1])]
            for row in table.rows:
                row[at : at + 2] = [row[at] + row[at + 1]]
    return table
