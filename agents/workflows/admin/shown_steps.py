"""Steps and items as a run's pages show them, read in a fixed number of queries."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Q
from django.utils import timezone

from agents.runs.admin import figures
from agents.runs.models import Approval, Run
from agents.workflows.models.run import Attempt, HasResult, Status, StepRun, WorkflowRun
from core.accounts.caller import Caller
from core.artifacts.models import Artifact
from providers.calls import Usage


@dataclass(frozen=True, slots=True)
class Value:
    text: str = ""
    artifact: Artifact | None = None
    is_answer: bool = False  # an agent's own words, which are drawn as Markdown
    fields: Sequence[tuple[str, "Value"]] = ()  # of an object that holds an answer

    @classmethod
    def of(cls, value: Any) -> "Value":
        is_text = isinstance(value, str) and value
        return cls(value if is_text else json.dumps(value, ensure_ascii=False, indent=2))

    @classmethod
    def result_of(cls, row: HasResult, steps: Sequence["ShownStep"]) -> "Value":
        """It, or a field of it, is an answer if it is the very text that a step's agent gave."""
        if row.artifact:
            return cls(artifact=row.artifact)
        result, answers = row.inline_result, [step.answer for step in steps if step.answer]

        def shown(value: Any) -> "Value":
            return cls(value, is_answer=True) if value in answers else cls.of(value)

        if isinstance(result, dict) and any(value in answers for value in result.values()):
            return cls(fields=[(name, shown(value)) for name, value in result.items()])
        return shown(result)


@dataclass(frozen=True, slots=True)
class ShownAttempt:
    row: Attempt
    agent_run: Run | None  # like `workflow_run`, only if the reader may open it
    workflow_run: WorkflowRun | None
    approvals: Sequence[Approval]

    @property
    def duration(self) -> str:
        return duration_of(self.row) if self.row.finished_at else ""

    @property
    def cost(self) -> str:
        return _cost_of(self.row.usage)

    @property
    def is_queued(self) -> bool:
        return self.row.status == Status.WAITING and set(self.row.started) == {"queued_for"}


@dataclass(frozen=True, slots=True)
class ShownStep:
    row: StepRun
    label: str
    attempts: Sequence[ShownAttempt]
    usage: Usage

    @property
    def duration(self) -> str:
        return duration_of(self.row) if self.row.started_at and self.row.finished_at else ""

    @property
    def cost(self) -> str:
        return _cost_of(self.usage)

    @property
    def progress(self) -> str:
        row = self.row
        if row.item_count is not None:
            # It is read together with the status: "1 of 3 failed".
            count = row.items_failed if row.status == Status.FAILED else row.items_succeeded
            return f"{count:,} of {row.item_count:,}"
        return f"{row.attempts} attempts" if row.attempts > 1 else ""

    @property
    def needs_attention(self) -> bool:
        return self.row.status in (Status.FAILED, Status.WAITING)

    @property
    def answer(self) -> str:
        """What its agent said, unless that may be JSON, which is shown as fields."""
        result = self.row.inline_result
        is_prose = isinstance(result, str) and not result.lstrip().startswith(("{", "["))
        ran_an_agent = any("agent_run" in tried.row.started for tried in self.attempts)
        return result if ran_an_agent and is_prose else ""

    @property
    def values(self) -> list[tuple[str, Value]]:
        row = self.row
        values = [] if row.index is None else [("Item", Value.of(row.item))]
        values += [] if row.input is None else [("Input", Value.of(row.input))]
        return values + (
            [("Result", Value.result_of(row, [self]))] if row.status == Status.SUCCEEDED else []
        )


def show_steps(
    reader: Caller,
    rows: Sequence[StepRun],
    labels: Mapping[str, str],
    usage_by_step: Mapping[str, Usage],
) -> list[ShownStep]:
    """A step that is not in `usage_by_step` has the usage of its own attempts."""
    attempts = defaultdict(list)
    for shown in _show_attempts(reader, list(Attempt.objects.filter(step_run__in=rows))):
        attempts[shown.row.step_run_id].append(shown)
    return [
        ShownStep(
            row,
            labels.get(row.name, ""),
            attempts[row.id],
            usage_by_step.get(row.name, sum((it.row.usage for it in attempts[row.id]), Usage())),
        )
        for row in rows
    ]


def duration_of(row: Any) -> str:
    return figures.duration((row.finished_at or timezone.now()) - row.started_at)


def _show_attempts(reader: Caller, rows: Sequence[Attempt]) -> list[ShownAttempt]:
    def started(key: str) -> list[str]:
        return [row.started[key] for row in rows if key in row.started]

    readable = Run.objects.visible_to(reader).filter(id__in=started("agent_run")).only("notes")
    agent_runs = {str(run.id): run for run in readable}
    below = WorkflowRun.objects.visible_to(reader).filter(id__in=started("workflow_run"))
    workflow_runs = {str(run.id): run for run in below.only("id")}
    asked = Approval.objects.filter(Q(id__in=started("approval")) | Q(run__in=list(agent_runs)))
    approvals = defaultdict(list)
    for approval in asked.select_related("approver", "approvers").reverse():
        approvals[str(approval.run_id or approval.id)].append(approval)
    return [
        ShownAttempt(
            row,
            agent_runs.get(row.started.get("agent_run")),
            workflow_runs.get(row.started.get("workflow_run")),
            approvals[row.started.get("approval") or row.started.get("agent_run")],
        )
        for row in rows
    ]


def _cost_of(usage: Usage) -> str:
    return "" if usage == Usage() else figures.cost(usage.cost_usd)
