"""A run's tree as PostgreSQL has it, in the events that it sent while it ran."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from uuid import UUID

from agents.runs.events import CallsSent, ChildEvent, Failure, RunEnded, RunEvent
from agents.runs.models import UNFINISHED, Approval, ApprovalStatus, Run, RunStatus
from agents.runs.retrieval.reading import Cited, Reading
from agents.runs.steps import CallStatus, ModelStep, ToolStep
from agents.runs.store import PARAGRAPH
from core.accounts.caller import Caller
from core.errors import NotFound
from providers.calls import Note, ReasoningDelta, TextDelta
from providers.messages import Reasoning


@dataclass(frozen=True, slots=True)
class Record:
    ending: RunEnded | None  # None while it is going, or about to go on
    events: Sequence[RunEvent] = ()
    approvals: Sequence[Approval] = ()
    cited: Sequence[Cited] = ()

    @property
    def pending(self) -> list[Approval]:
        return [each for each in self.approvals if each.status == ApprovalStatus.PENDING]


def read_record(reader: Caller, run_id: UUID, until: datetime | None = None) -> Record:
    """With `until`, the events leave out the steps that finished later."""
    # The row comes first: if it says that the run has ended, all that is read after it is whole.
    root = Run.objects.visible_to(reader).prefetch_related("stored_steps").filter(id=run_id).first()
    if root is None:
        raise NotFound(f"There is no run “{run_id}”.")
    top = Reading(reader, root)
    children = {(run.parent_id, run.parent_step): Reading(reader, run) for run in top.tree[1:]}
    events = [*_events(top, children, until), *(Note(**note) for note in root.notes)]
    approvals = list(root.approvals.filter(is_for_action=False).order_by("created_at", "root_step"))
    record = Record(_ending(root), events, approvals, top.citations)
    is_going_on = root.status == RunStatus.WAITING and not record.pending
    return replace(record, ending=None) if is_going_on else record


def _events(
    reading: Reading, children: Mapping[Any, Reading], until: datetime | None
) -> Iterator[RunEvent]:
    run, said = reading.run, ""
    for step in reading.steps:
        is_later = bool(until and step.finished_at and step.finished_at > until)
        if isinstance(step, ModelStep):
            if is_later:
                return
            thoughts = "".join(p.text for p in step.message.parts if isinstance(p, Reasoning))
            text = PARAGRAPH + step.said if said and step.said else step.said
            said += text
            yield from (ReasoningDelta(thoughts), TextDelta(text), step)
            calls = range(step.number + 1, step.number + 1 + len(step.message.calls))
            batch = reading.steps[calls.start - 1 : calls.stop - 1]
            yield CallsSent(tuple(each for each in batch if isinstance(each, ToolStep)))
            continue
        if child := children.get((run.id, step.number)):
            inner = list(_events(child, children, until))
            if not is_later and (ending := _ending(child.run)):
                inner.append(ending)
            yield from (
                ChildEvent(step.number, child.run.id, child.run.agent_name, e) for e in inner
            )
        yield replace(step, status=CallStatus.SENT) if is_later else step
    if run.status not in UNFINISHED and not until and run.text.startswith(said):
        yield TextDelta(run.text.removeprefix(said))  # of a reply that was cut short


def _ending(run: Run) -> RunEnded | None:
    if run.status == RunStatus.RUNNING:
        return None
    status: Any = run.status
    return RunEnded(status, run.text, run.usage, run.error and Failure(**run.error), run.output)
