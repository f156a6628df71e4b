"""A compared text as rows of two columns, with long unchanged stretches folded away."""

from dataclasses import dataclass, field
from itertools import groupby

from agents.history.words import Piece

CONTEXT_ROWS = 2


@dataclass(slots=True)
class Row:
    before: list[Piece] = field(default_factory=list)
    after: list[Piece] = field(default_factory=list)
    is_changed: bool = False


@dataclass(frozen=True, slots=True)
class Fold:
    lines: list[str]


def side_by_side(pieces: list[Piece]) -> list[Row | Fold]:
    shown: list[Row | Fold] = []
    for is_changed, run in groupby(_rows(pieces), lambda row: row.is_changed):
        rows = list(run)
        inner = rows[CONTEXT_ROWS:-CONTEXT_ROWS]
        if is_changed or len(inner) <= CONTEXT_ROWS:
            shown += rows
        else:
            fold = Fold([row.before[0].text for row in inner])
            shown += [*rows[:CONTEXT_ROWS], fold, *rows[-CONTEXT_ROWS:]]
    return shown


def _rows(pieces: list[Piece]) -> list[Row]:
    """A row ends at a line break that both texts have, which keeps the columns level."""
    rows = [Row()]
    for piece in pieces:
        if piece.kind != "same":
            (rows[-1].after if piece.kind == "added" else rows[-1].before).append(piece)
            rows[-1].is_changed = True
            continue
        for at, line in enumerate(piece.text.split("\n")):
            if at:
                rows.append(Row())
            rows[-1].before.append(Piece("same", line))
            rows[-1].after.append(Piece("same", line))
    return rows
