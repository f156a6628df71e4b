"""From repeats to a case, and from cases to a run. None always means "not scored"."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from math import sqrt
from typing import TypedDict

from evals.shapes import SCORES

MEASURES = (*SCORES, "cost_usd", "seconds")

Scores = Mapping[str, float | None]  # a measure that was not asked for is left out


class Summary(TypedDict):
    mean: float | None
    stderr: float | None
    scored: int
    unscored: int


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(statistics.mean(known)) if known else None  # exact, so equal scores stay equal


def standard_error(values: Sequence[float]) -> float | None:
    """Of the mean. One sample says nothing of the spread."""
    return statistics.stdev(values) / sqrt(len(values)) if len(values) > 1 else None


def summarize(values: Sequence[float | None]) -> Summary:
    known = [value for value in values if value is not None]
    unscored = len(values) - len(known)
    return Summary(
        mean=mean(known), stderr=standard_error(known), scored=len(known), unscored=unscored
    )


def combine_repeats(repeats: Sequence[Scores]) -> dict[str, float | None]:
    """A case's scores. It is one sample, however often it was repeated."""
    asked = [measure for measure in MEASURES if any(measure in each for each in repeats)]
    return {measure: mean(each.get(measure) for each in repeats) for measure in asked}


def summarize_cases(cases: Sequence[Scores]) -> dict[str, Summary]:
    return {
        measure: summarize([case[measure] for case in cases if measure in case])
        for measure in MEASURES
    }
