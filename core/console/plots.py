"""Line plots, drawn on the server as SVG, with the same figures in a table.

Places are percentages, so a plot fills any width while its text keeps its size. What there
is of each step is written here and not in the template, which takes too long over thousands.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from itertools import pairwise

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
    rows = [[escape(each.texts[n]) for each in series] for n in range(len(steps))]
    names = [escape(each.name) for each in series]
    context = {
        "title": title,
        "grid": [
            (f"{100 - 100 * n / GRID_LINES:.2f}", tick(top * n / GRID_LINES))
            for n in range(GRID_LINES + 1)
        ],
        "lines": [(each.name, _line(each, xs, top, each is series[0])) for each in series],
        "landmarks": [
            {"x": f"{x:.2f}", "is_marked": step.mark, "mark": mark, "label": label}
            for x, step, mark, label in zip(xs, steps, marks, labels, strict=True)
            if step.mark or label
        ],
        "columns": _markup(
            _column(step, zip(names, rows[n], strict=True), width * n, width)
            for n, step in enumerate(steps)
        ),
        "rows": _markup(map(_row, steps, rows)),
    }
    return render_to_string("console/plot.html", context)


def _line(series: Series, xs: Sequence[float], top: float, is_first: bool) -> SafeString:
    def y(value: float) -> str:
        return f"{100 - 100 * min(max(value / top, 0), 1):.2f}%"

    places = [f"{x:.2f}%" for x in xs]
    points = [None if v is None else (x, y(v)) for x, v in zip(places, series.values, strict=True)]
    whiskers = [
        f'<line class="whisker" x1="{x}" x2="{x}" y1="{y(value - error)}" y2="{y(value + error)}"/>'
        for x, value, error in zip(places, series.values, series.errors, strict=False)
        if value is not None and error
    ]
    segments = [
        f'<line x1="{start[0]}" y1="{start[1]}" x2="{end[0]}" y2="{end[1]}"/>'
        for start, end in pairwise(points)
        if start and end
    ]
    radius = "3.5" if is_first else "2.5"
    dots = [f'<circle cx="{at[0]}" cy="{at[1]}" r="{radius}"/>' for at in points if at]
    return _markup([*whiskers, *segments, *dots])


def _column(step: Step, figures: Iterable[tuple[str, str]], left: float, width: float) -> str:
    """What the pointer meets. `figures` are escaped already."""
    link = f' href="{escape(step.url)}"' if step.url else ""
    told = escape(step.title) + "".join(f"&#10;{name}: {text}" for name, text in figures)
    area = f'<rect x="{left:.2f}%" width="{width:.2f}%" height="100%"/>'
    return f"<a{link}><title>{told}</title>{area}</a>"


def _row(step: Step, texts: Sequence[str]) -> str:
    """`texts` are escaped already."""
    cells = "".join(f"<td>{text}</td>" for text in texts)
    return f'<tr><th scope="row">{escape(step.title)}</th>{cells}</tr>'


def _markup(parts: Iterable[str]) -> SafeString:
    return SafeString("\n".join(parts))


def spaced(xs: Sequence[float], texts: Sequence[str], gap: float) -> list[str]:
    """Blanks the texts that would touch or repeat a later one."""
    kept = [""] * len(texts)
    last: tuple[float, str] = (100 + gap, "")
    for index in reversed(range(len(texts))):
        if texts[index] not in ("", last[1]) and last[0] - xs[index] >= gap:
            kept[index], last = texts[index], (xs[index], texts[index])
    return kept
