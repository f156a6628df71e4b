"""Tables whose cells are fenced by rules."""

from bisect import bisect, bisect_left
from collections.abc import Iterator
from itertools import pairwise

from knowledge.readers.formats.pdf.geometry import Layout, Word, merged
from knowledge.readers.formats.pdf.rules import SLACK, Rule

MAX_RULES = 400  # in either direction; more is hatching or graph paper
MAX_CELL_WORDS = 250  # more is a page's text inside a frame
MIN_EMPTY_WIDTH = 15  # points; less is the space within a double border
MAX_REPEATED_WORDS = 12  # a merged cell with more fills only its first place


def ruled_tables(words: list[Word], level: list[Rule], plumb: list[Rule]) -> Iterator[Layout]:
    if max(len(level), len(plumb)) > MAX_RULES:
        return
    for across, down in _lattices(level, plumb):
        xs, ys = _edges(down, across), _edges(across, down)
        if len(xs) < 3:
            continue
        rows = _empty_cells(xs, ys, across, down)
        outside = []
        for word in words:
            if ys[0] < word.middle < ys[-1] and xs[0] < word.centre < xs[-1]:
                rows[bisect(ys, word.middle) - 1][bisect(xs, word.centre) - 1].append(word)
            else:
                outside.append(word)
        if _is_table(rows := _without_long_repeats(rows)):
            kept = [
                at
                for at, (left, right) in enumerate(pairwise(xs))
                if right - left >= MIN_EMPTY_WIDTH or any(row[at] for row in rows)
            ]
            words = outside
            rows = [[row[at] for at in kept] for row in rows if any(row)]
            yield Layout(rows, [(xs[at], xs[at + 1]) for at in kept])


def _lattices(level: list[Rule], plumb: list[Rule]) -> list[tuple[set[Rule], set[Rule]]]:
    """The groups of rules that cross or meet."""
    lattices: list[tuple[set[Rule], set[Rule]]] = []
    heights = [rule.at for rule in level]
    for post in plumb:
        near = level[bisect_left(heights, post.start - SLACK) : bisect(heights, post.end + SLACK)]
        across, down = {rule for rule in near if rule.reaches(post.at)}, {post}
        for joined in [lattice for lattice in lattices if not lattice[0].isdisjoint(across)]:
            lattices.remove(joined)
            across, down = across | joined[0], down | joined[1]
        if across:
            lattices.append((across, down))
    return lattices


def _edges(rules: set[Rule], crossing: set[Rule]) -> list[float]:
    """A table with no outer border ends where the rules across it do."""
    edges = sorted({rule.at for rule in rules})
    start, end = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    return [start] * (start < edges[0] - SLACK) + edges + [end] * (end > edges[-1] + SLACK)


def _empty_cells(
    xs: list[float], ys: list[float], across: set[Rule], down: set[Rule]
) -> list[list[list[Word]]]:
    ceilings, walls = _fenced(across, xs), _fenced(down, ys)
    rows: list[list[list[Word]]] = []
    for row, y in enumerate(ys[:-1]):
        cells: list[list[Word]] = []
        for column, x in enumerate(xs[:-1]):
            if column and (x, row) not in walls:
                cells.append(cells[-1])
            else:
                cells.append(rows[-1][column] if row and (y, column) not in ceilings else [])
        rows.append(cells)
    return rows


def _fenced(rules: set[Rule], edges: list[float]) -> set[tuple[float, int]]:
    middles = [(start + end) / 2 for start, end in pairwise(edges)]
    return {
        (rule.at, index)
        for rule in rules
        for index in range(bisect(middles, rule.start), bisect(middles, rule.end))
    }


def _without_long_repeats(rows: list[list[list[Word]]]) -> list[list[list[Word]]]:
    seen = set()
    for row in rows:
        is_banner = row[0] is row[-1]
        for column, cell in enumerate(row):
            if id(cell) in seen and (is_banner or len(cell) > MAX_REPEATED_WORDS):
                row[column] = []
            seen.add(id(cell))
    return rows


def _is_table(rows: list[list[list[Word]]]) -> bool:
    split = [row for row in rows if len({id(cell) for cell in row if cell}) > 1]
    if not split or any(len(cell) > MAX_CELL_WORDS for row in rows for cell in row):
        return False
    if len(split) > 2:
        return True
    # With no rules between its rows, a table's body looks like one row of tall cells.
    lines = sorted(_line_count(cell) for cell in split[-1] if cell)
    return _line_count(split[-1][0]) < 3 or lines[-2] < 3


def _line_count(cell: list[Word]) -> int:
    return len(merged(((word.middle, word.middle) for word in cell), SLACK))
