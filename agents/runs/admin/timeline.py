"""A run's steps, laid out along the time that the run took."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from agents.runs.admin import figures
from agents.runs.catalog.reading import whole_result_of
from agents.runs.models import Approval, Run
from agents.runs.steps import Step


@dataclass(frozen=True, slots=True)
class Span:
    start_percent: float
    width_percent: float
    duration: str


@dataclass(frozen=True, slots=True)
class Bar:
    step: Step
    span: Span
    child: Run | None  # that the call began
    approvals: list[tuple[Approval, Span]]  # of the call, or of calls under it

    @property
    def whole_result(self) -> str | None:
        return whole_result_of(self.step)


def elapsed(run: Run) -> timedelta:
    return (run.finished_at or timezone.now()) - run.started_at


def timeline_of(
    run: Run, steps: list[Step], children: Sequence[Run], approvals: Sequence[Approval]
) -> list[Bar]:
    whole = max(elapsed(run), timedelta(milliseconds=1))

    def span(began: datetime, ended: datetime | None, if_open: str) -> Span:
        length = (ended or run.started_at + whole) - began
        start = (began - run.started_at) / whole
        label = figures.duration(length) if ended else if_open
        return Span(round(100 * start, 2), round(100 * (length / whole), 2), label)

    begun = {child.parent_step: child for child in children}
    waits: dict[int, list[tuple[Approval, Span]]] = {}
    for approval in approvals:
        number = approval.step if run.parent_id else approval.root_step
        wait = span(approval.created_at, approval.decided_at, "")
        waits.setdefault(number, []).append((approval, wait))
    return [
        Bar(
            step,
            span(step.started_at, step.finished_at, "no result"),
            begun.get(step.number),
            waits.get(step.number, []),
        )
        for step in steps
    ]
