"""A run's steps, laid out along the time that the run took."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from agents.runs.admin import figures
from agents.runs.models import Run
from agents.runs.steps import Step


@dataclass(frozen=True, slots=True)
class Bar:
    step: Step
    start_percent: float
    width_percent: float
    duration: str


def elapsed(run: Run) -> timedelta:
    return (run.finished_at or timezone.now()) - run.started_at


def timeline_of(run: Run, steps: list[Step]) -> list[Bar]:
    whole = max(elapsed(run), timedelta(milliseconds=1))
    bars = []
    for step in steps:
        span = (step.finished_at or run.started_at + whole) - step.started_at
        start = (step.started_at - run.started_at) / whole
        label = figures.duration(span) if step.finished_at else "no result"
        bars.append(Bar(step, round(100 * start, 2), round(100 * (span / whole), 2), label))
    return bars
