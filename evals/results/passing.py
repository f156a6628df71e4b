"""The one rule for whether a case passed, and for what became of it between two runs."""

from enum import StrEnum

from evals.scoring.summary import Scores
from evals.shapes import SCORES

# A judge seldom gives full marks, whereas a route was either taken or not.
PASS_MARKS = dict.fromkeys(SCORES, 1.0) | {"answer": 0.8}
DIGITS = 12  # beyond which scores differ only by the rounding of their means


class Standing(StrEnum):
    """In the order in which they are listed."""

    FAILED = "failed"
    UNSCORED = "unscored"
    PASSED = "passed"
    PENDING = "pending"


class Change(StrEnum):
    """In the order in which they are listed."""

    REGRESSED = "regressed"
    LOWER = "lower"
    UNSCORED = "unscored"
    FIXED = "fixed"
    HIGHER = "higher"
    EDITED = "edited"
    ADDED = "added"
    REMOVED = "removed"
    SAME = "same"


def shortfalls(scores: Scores) -> list[str]:
    return [
        name
        for name, mark in PASS_MARKS.items()
        if (score := scores.get(name)) is not None and round(score, DIGITS) < mark
    ]


def standing_of(scores: Scores) -> Standing:
    """Failed if a score is under its mark. Otherwise passed, unless one could not be given."""
    if not scores:
        return Standing.PENDING
    if shortfalls(scores):
        return Standing.FAILED
    return Standing.PASSED if _given(scores) == scores.keys() & SCORES else Standing.UNSCORED


def change_between(before: Scores, after: Scores) -> Change:
    """Regressed: it had no score under its mark, and now one of those scores is.

    So a case that is scored on its route alone can regress, and a judge's silence cannot.
    """
    shared = _given(before) & _given(after)
    if not shortfalls(before) and shared.intersection(shortfalls(after)):
        return Change.REGRESSED
    if not shared or _given(before) != _given(after):
        return Change.UNSCORED
    if shortfalls(before) and not shortfalls(after):
        return Change.FIXED
    moves = [round((after[name] or 0) - (before[name] or 0), DIGITS) for name in shared]
    if min(moves) < 0:
        return Change.LOWER
    return Change.HIGHER if max(moves) > 0 else Change.SAME


def _given(scores: Scores) -> set[str]:
    return {name for name in SCORES if scores.get(name) is not None}
