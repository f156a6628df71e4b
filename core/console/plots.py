"""Line plots, drawn on the server as SVG, with the same figures in a table.

Places are percentages, so a plot fills any width while its text keeps its size.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

GRID_LINES = 4
LABEL_GAP, MARK_GAP = 22, 9  # in hundredths of the width: what a phone has room for


@dataclass(frozen=True, slots=True)
class Step:
    """One place along the bottom. Steps are evenly spaced."""

    label: str
    title: str
    url: str = ""
    mark: str = ""  # a few letters, above an upright line


@dataclass(frozen=True, slots=True)
class Series:
    """An entry for each step. A value of None leaves a gap. Four series can be told apart."""

    name: str
    values: Sequence[float | None]
    texts: Sequence[str]
    errors: Sequence[float | None] = ()


def line_plot(
    title: str,
    steps: Sequence[Step],
    series: Sequence[Series],
    top: float,
    tick: Callable[[float], str],
) -> SafeString:
    """From 0 to `top`, which is above 0. `tick` words a grid line. It needs a step at least."""
    width = 100 / len(steps)
    xs = [width * (index + 0.5) for index in range(len(steps))]
    labels = spaced(xs, [step.label for step in steps], LABEL_GAP)
    marks = spaced(xs, [step.mark for step in steps], MARK_GAP)
    context = {
        "title": title,
        "width": width,
        "grid": [
            (100 - 100 * n / GRID_LINES, tick(top * n / GRID_LINES)) for n in range(GRID_LINES + 1)
        ],
        "lines": [_line(each, xs, top) for each in series],
        "columns": [
            {"step": step, "x": xs[n], "left": width * n, "label": labels[n], "mark": marks[n]}
            | {"figures": [(each.name, each.texts[n]) for each in series]}
            for n, step in enumerate(steps)
        ],
    }
    return render_to_string("console/plot.html", context)


def _line(series: Series, xs: Sequence[float], top: float) -> dict[str, Any]:
    def y(value: float) -> float:
        return 100 - 100 * min(max(value / top, 0), 1)

    points = [None if v is None else (x, y(v)) for x, v in zip(xs, series.values, strict=True)]
    return {
        "name": series.name,
        "points": list(filter(None, points)),
        "segments": [(*start, *end) for start, end in pairwise(points) if start and end],
        "whiskers": [
            (x, y(value - error), y(value + error))
            for x, value, error in zip(xs, series.values, series.errors, strict=False)
            if value is not None and error
        ],
    }


def spaced(xs: Sequence[float], texts: Sequence[str], gap: float) -> list[str]:
    """Blanks the texts that would touch or repeat a later one."""
    kept = [""] * len(texts)
    last: tuple[float, str] = (100 + gap, "")
    for index in reversed(range(len(texts))):
        if texts[index] not in ("", last[1]) and last[0] - xs[index] >= gap:
            kept[index], last = texts[index], (xs[index], texts[index])
    return kept
