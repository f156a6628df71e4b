"""Lays out bars and lines. Places are percentages, so a chart fills any width."""

import math
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import pairwise
from typing import Any

from core.console.plots import spaced
from knowledge.catalog.charts.spec import MAX_SERIES, Presentation
from knowledge.catalog.charts.wording import along_an_axis, in_full, on_a_grid_line
from knowledge.catalog.definition import Field, Kind
from knowledge.catalog.derived.viewing import View
from providers.messages import Json

MAX_CATEGORIES = 30
MAX_DOTS = 60
GRID_STEPS = 5
LABEL_GAP = 17  # in hundredths of the width: what a phone has room for
BARS_FILL = 0.8  # of a step's width
DAY_SECONDS = 86_400


@dataclass(frozen=True, slots=True)
class Mark:
    series: int
    value: Decimal
    text: str


@dataclass(frozen=True, slots=True)
class Step:
    """One value of x, and what is drawn at it."""

    value: Any
    title: str
    marks: list[Mark]


class Plot:
    """The rows of a view, by x and by series. `notes` says what had no room."""

    def __init__(self, chart: Presentation, view: View) -> None:
        self.chart, self.view = chart, view
        self.columns = {field.name: field for field in view.fields}
        self.x, self.measure = self.columns[chart.x], self.columns[chart.y[0]]
        self.notes: list[str] = []
        self.series = self._series()
        self.steps = self._steps()

    def laid_out(self) -> Json:
        if self.chart.type == "bar" and self.x.kind not in (Kind.PERIOD, Kind.DATE):
            layout = self._across()
        else:
            layout = self._upright()
        return layout | {"legend": list(self.series.values()), "notes": self.notes}

    def _cells(self, row: Json) -> list[tuple[str, str, Field]]:
        """For each value of the row: its series' key and name, and its column."""
        if not self.chart.series:
            return [(name, name, self.columns[name]) for name in self.chart.y]
        value = row[self.chart.series]
        name = in_full(self.columns[self.chart.series], value, self.view.timezone)
        return [(repr(value), name, self.measure)]

    def _series(self) -> dict[str, str]:
        names: dict[str, str] = {}
        sizes: dict[str, Decimal] = {}
        for row in self.view.rows:
            for key, name, field in self._cells(row):
                names[key] = name
                sizes[key] = sizes.get(key, 0) + abs(Decimal(row[field.name] or 0))
        if len(names) > MAX_SERIES:
            self.notes.append(f"The {MAX_SERIES} largest of {len(names)} series are drawn.")
        largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:MAX_SERIES]
        kept = sorted(largest) if self.chart.series else names
        return {key: names[key] for key in kept}

    def _steps(self) -> list[Step]:
        steps: dict[str, Step] = {}
        numbers, zone = {key: n for n, key in enumerate(self.series)}, self.view.timezone
        for row in self.view.rows:
            at = row[self.x.name]
            step = steps.setdefault(repr(at), Step(at, in_full(self.x, at, zone), []))
            for key, _, field in self._cells(row):
                if key in numbers and (value := row[field.name]) is not None:
                    text = in_full(field, value, zone, self.chart.format)
                    step.marks.append(Mark(numbers[key], Decimal(value), text))
            step.marks.sort(key=lambda mark: mark.series)
        return list(steps.values())

    def _across(self) -> Json:
        """Bars that lie down, so that each has room for its name."""
        steps, names = self.steps[:MAX_CATEGORIES], list(self.series.values())
        if len(self.steps) > MAX_CATEGORIES:
            self.notes.append(f"The first {MAX_CATEGORIES} of {len(self.steps)} are drawn.")
        axis = Axis.over(steps, is_rounded=False)
        groups = [
            {
                "title": step.title,
                "bars": [
                    {"mark": mark, "name": names[mark.series], **axis.span(mark.value)}
                    for mark in step.marks
                ],
            }
            for step in steps
        ]
        return {"shape": "across", "groups": groups}

    def _upright(self) -> Json:
        steps = [step for step in self.steps if step.value is not None]
        if len(steps) < len(self.steps):
            self.notes.append(f"Rows with no {self.x.name} are not drawn.")
        steps.sort(key=self._place)
        places = [self._place(step) for step in steps] or [0]
        least = min((b - a for a, b in pairwise(places) if b > a), default=1)
        unit = 1 if self.x.kind in (Kind.PERIOD, Kind.DATE) else least
        width = 100 * unit / (places[-1] - places[0] + unit)
        xs = [width * ((self._place(step) - places[0]) / unit + 0.5) for step in steps]
        axis, names = Axis.over(steps, is_rounded=True), list(self.series.values())
        in_one_day = places[-1] - places[0] < DAY_SECONDS
        labels = [
            along_an_axis(self.x, step.value, self.view.timezone, in_one_day=in_one_day)
            for step in steps
        ]
        is_bar = self.chart.type == "bar"
        return {
            "shape": "upright",
            "grid": [
                (100 - axis.share(n), on_a_grid_line(self.measure, n, self.chart.format), not n)
                for n in axis.ticks
            ],
            "width": width,
            "steps": [
                {"x": x, "left": x - width / 2, "label": label, "title": step.title}
                | {"figures": [(names[mark.series], mark.text) for mark in step.marks]}
                for x, label, step in zip(xs, spaced(xs, labels, LABEL_GAP), steps, strict=True)
            ],
            "bars": self._bars(steps, xs, width, axis) if is_bar else [],
            "lines": [] if is_bar else self._lines(steps, xs, width, axis),
        }

    def _bars(self, steps: list[Step], xs: list[float], width: float, axis: "Axis") -> list[Json]:
        each = width * BARS_FILL / len(self.series)
        return [
            {
                "series": mark.series,
                "x": x - width * BARS_FILL / 2 + each * (mark.series + 0.05),
                "width": max(each * 0.9, 0.2),
                "y": 100 - axis.share(max(mark.value, Decimal(0))),
                "height": axis.span(mark.value)["length"],
            }
            for x, step in zip(xs, steps, strict=True)
            for mark in step.marks
        ]

    def _lines(self, steps: list[Step], xs: list[float], width: float, axis: "Axis") -> list[Json]:
        """A line breaks where a value or a whole period is missing."""
        reach = 1.5 * width if self.x.kind is Kind.PERIOD else math.inf
        lines = []
        for series in range(len(self.series)):
            points = [
                next(((x, 100 - axis.share(m.value)) for m in step.marks if m.series == series), ())
                for x, step in zip(xs, steps, strict=True)
            ]
            joined = [(a, b) for a, b in pairwise(points) if a and b and b[0] - a[0] < reach]
            on_a_line = {end for pair in joined for end in pair} if len(steps) > MAX_DOTS else ()
            dots = [point for point in points if point and point not in on_a_line]
            lines.append({"segments": [(*a, *b) for a, b in joined], "dots": dots})
        return lines

    def _place(self, step: Step) -> float:
        """Periods and days are one apart."""
        match self.x.kind:
            case Kind.PERIOD:
                day = date.fromisoformat(step.value["start"])
                if self.x.grain == "month":
                    return 12 * day.year + day.month
                return day.toordinal() // (7 if self.x.grain == "week" else 1)
            case Kind.DATE:
                return date.fromisoformat(step.value).toordinal()
            case Kind.TIMESTAMP:
                return datetime.fromisoformat(step.value).timestamp()
        return float(step.value)


@dataclass(frozen=True, slots=True)
class Axis:
    """It always holds zero, so that a length is in proportion to its value."""

    ticks: list[Decimal]

    @classmethod
    def over(cls, steps: list[Step], *, is_rounded: bool) -> "Axis":
        values = [Decimal(0), *(mark.value for step in steps for mark in step.marks)]
        low, high = min(values), max(values) if any(values) else Decimal(1)
        if not is_rounded:
            return cls([low, high])
        rough = (high - low) / GRID_STEPS
        sizes = [Decimal(n).scaleb(rough.adjusted()) for n in (1, 2, 5, 10)]
        size = next(each for each in sizes if each >= rough)
        if all(value == value.to_integral_value() for value in values):
            size = max(size, Decimal(1))
        return cls([size * n for n in range(math.floor(low / size), math.ceil(high / size) + 1)])

    def share(self, value: Decimal) -> float:
        return float(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]))

    def span(self, value: Decimal) -> dict[str, float]:
        start, end = sorted([self.share(Decimal(0)), self.share(value)])
        return {"start": start, "length": end - start}
