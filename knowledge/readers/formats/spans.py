"""Finds the header of a table whose first cells are merged across columns."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

from knowledge.chunking.blocks import Grid, Prose

# None stands where the cell on the left goes on. One merged downwards is repeated in each row.
SpannedRow = list[str | None]


def table_blocks(spanned: Iterable[SpannedRow]) -> Iterator[Prose | Grid]:
    """A title across the table comes before it, and two tiers of names become one."""
    rows = [row for row in spanned if any(row)]
    first = next((at for at, row in enumerate(rows) if not _is_banner(row)), 0)
    yield from (Prose(row[0] or "") for row in rows[:first])
    rows = rows[first:]
    if len(rows) > 2 and _is_tiered(*rows[:2]):
        tiers = zip_longest(*map(_repeated, rows[:2]), fillvalue="")
        rows[:2] = [[" ".join(dict.fromkeys(names)) for names in tiers]]
    yield Grid([[cell or "" for cell in row] for row in rows])


def _is_banner(row: SpannedRow) -> bool:
    return set(row[1:]) == {None}


def _is_tiered(first: SpannedRow, second: SpannedRow) -> bool:
    has_group = any(name and above is None for above, name in zip(first, second, strict=False))
    return has_group and second[0] in ("", first[0])  # a row with a label of its own holds values


def _repeated(row: SpannedRow) -> Iterator[str]:
    text = ""
    for cell in row:
        yield (text := text if cell is None else cell)
