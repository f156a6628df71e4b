"""Takes the tables out of a page's lines, and carries their headers over to later pages."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, pairwise

import pypdfium2 as pdfium

from knowledge.readers.formats.pdf.aligned import aligned_tables
from knowledge.readers.formats.pdf.geometry import Box, Extent, Layout, Word, upright
from knowledge.readers.formats.pdf.lines import Line, PlacedLine, text_of
from knowledge.readers.formats.pdf.ruled import ruled_tables
from knowledge.readers.formats.pdf.rules import rules_of

FOOT = 0.25  # of the page's height; a table that ends higher was not cut off


@dataclass
class Table:
    rows: list[list[Line]]
    columns: list[Extent]
    reaches_foot: bool


Content = list[Line | Table]


def with_tables(page: pdfium.PdfPage, lines: list[PlacedLine]) -> Content:
    words = [word for _, words in lines for word in words]
    layouts = list(ruled_tables(words, *rules_of(page))) if words else []
    fenced = {word for layout in layouts for word in layout.words}
    layouts += aligned_tables([word for word in words if word not in fenced])
    if not layouts:
        return [line for line, _ in lines]
    holder = {word: at for at, layout in enumerate(layouts) for word in layout.words}
    waiting = dict(enumerate(layouts))
    content: Content = []
    for line, words in lines:
        free = [word for word in words if word not in holder]
        if free:
            content.append(line if len(free) == len(words) else Line(text_of(free), line.size))
        for word in words:
            if word in holder and (layout := waiting.pop(holder[word], None)):
                content += _written(layout, line.size, page)
    return content


def _written(layout: Layout, size: float, page: pdfium.PdfPage) -> Iterator[Line | Table]:
    rows = [[Line(text_of(cell), size) for cell in row] for row in layout.rows]
    if layout.is_prose:
        yield from (line for column in zip(*rows, strict=True) for line in column if line.text)
        return
    while len(rows) > 1 and sum(bool(cell.text) for cell in rows[0]) == 1 and rows[0][0].text:
        yield rows.pop(0)[0]  # a title inside the border
    if len(rows) > 2 and _is_tiered(*layout.rows[-len(rows) :][:2]):
        names = (dict.fromkeys([a.text, b.text]) for a, b in zip(*rows[:2], strict=True))
        rows[:2] = [[Line(" ".join(name), size) for name in names]]
    paper = Box(*upright(page.get_rotation(), *page.get_bbox()))
    end = max(word.bottom for word in layout.words)
    yield Table(rows, layout.columns, reaches_foot=paper.bottom - end < FOOT * paper.height)


def _is_tiered(first: list[list[Word]], second: list[list[Word]]) -> bool:
    """A header of two rows, where a name spans others and the second has no label of its own."""
    has_group = any(a and a is b for a, b in pairwise(first))
    return has_group and (first[0] is second[0] or not second[0])


def carry_headers(pages: list[Content]) -> None:
    """A table goes on if only running headers and footers lie between its like parts."""
    wordings = Counter(
        wording
        for page in pages
        for wording in {_wording(item) for item in page if isinstance(item, Line)}
    )

    def is_running(item: Line | Table) -> bool:
        if not isinstance(item, Line):
            return False
        return not _wording(item) or wordings[_wording(item)] > max(1, (len(pages) - 1) / 3)

    for before, after in pairwise(pages):
        last = next((item for item in reversed(before) if isinstance(item, Table)), None)
        first = next(dropwhile(is_running, after), None)
        if last and isinstance(first, Table) and _goes_on(last, first):
            first.rows.insert(0, last.rows[0])


def _wording(line: Line) -> str:
    return re.sub(r"[\W\d]+", "", line.text)


def _goes_on(last: Table, first: Table) -> bool:
    """True only if `first` has no header of its own."""
    if not last.reaches_foot or len(last.columns) != len(first.columns):
        return False
    pairs = zip(last.columns, first.columns, strict=True)
    names, cells = ([cell.text for cell in table.rows[0]] for table in (last, first))
    return names != cells and all(a[0] < b[1] and b[0] < a[1] for a, b in pairs)


def lines_in(content: Content) -> Iterator[Line]:
    for item in content:
        yield from [item] if isinstance(item, Line) else (cell for row in item.rows for cell in row)
