"""Writes a run's progress and its end. A run that has ended is never written again."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal
from uuid import UUID

from django.db import transaction
from django.db.models.functions import Now
from django.utils import timezone

from agents.runs.events import Failure, RunEnded
from agents.runs.history import replay_of
from agents.runs.measuring import report_ending
from agents.runs.models import (
    CONTEXT_JSON,
    STEP_JSON,
    UNFINISHED,
    ApprovalStatus,
    Citation,
    Message,
    Role,
    Run,
    RunStatus,
    StoredStep,
)
from agents.runs.spans import end_span_from_outside
from agents.runs.steps import CallStatus, Context, ModelStep, Step, ToolStep
from agents.spending.settling import Settlement, settle_with
from core.statements import Write, inserting, updating
from knowledge.evidence import Passage
from providers.calls import Endpoint, Note, Usage
from providers.messages import Json

PARAGRAPH = "\n\n"
LEFT_WAITING = "The run ended while this call was waiting for approval."
LEFT_WORKING = "The run ended before this agent had answered. It may have done part of the work."
INTERRUPTED = Failure("interrupted", "The server stopped before the run had finished.", 503)


class RunIsOver(Exception):
    """Something else has ended or deleted the run, so its task must do nothing more."""


@dataclass
class Progress:
    """What a run has done so far, and which of its steps are not yet stored."""

    run_id: UUID
    conversation_id: UUID
    notes: list[Note] = field(default_factory=list)
    steps: dict[int, Step] = field(default_factory=dict)
    unsaved: dict[int, Step] = field(default_factory=dict)
    unfinished_text: list[str] = field(default_factory=list)  # of the reply now streaming
    above: Sequence[UUID] = ()  # a child's ancestors, which cite what it cites
    checkpoint: Any = None  # set as it begins to wait
    settlements: Mapping[UUID, Settlement] = field(default_factory=dict)  # not yet in the ledger
    answered_by: Endpoint | None = None  # if that may not be the model in the run's row

    def add(self, step: Step) -> None:
        self.steps[step.number] = self.unsaved[step.number] = step
        if isinstance(step, ModelStep):
            self.unfinished_text.clear()

    @property
    def calls(self) -> list[ToolStep]:
        return [step for step in self.steps.values() if isinstance(step, ToolStep)]

    @property
    def text(self) -> str:
        """All that the person was told, round after round."""
        said = [step.said for step in self.steps.values() if isinstance(step, ModelStep)]
        return PARAGRAPH.join(filter(None, [*said, "".join(self.unfinished_text)]))

    @property
    def answer(self) -> str:
        """What it said last, without its remarks along the way."""
        last = self.steps.get(len(self.steps))
        return last.said if isinstance(last, ModelStep) else ""

    @property
    def output(self) -> Json | None:
        last = self.steps.get(len(self.steps))
        return json.loads(last.output) if isinstance(last, ModelStep) and last.output else None


def save_context(progress: Progress, context: Context) -> None:
    columns = {"context_json": CONTEXT_JSON.dump_json(context).decode()}
    _update_running(progress.run_id, columns, _cite(progress, context.passages))


def save_progress(progress: Progress, usage: Usage) -> None:
    _save(progress, usage)
    progress.unsaved.clear()


def save_ending(progress: Progress, ending: RunEnded) -> None:
    is_waiting = ending.status == RunStatus.WAITING
    for call in progress.calls:
        if call.status == CallStatus.WAITING and not is_waiting:
            progress.add(replace(call, status=CallStatus.FAILED, result=LEFT_WAITING))
        elif call.status == CallStatus.SENT and call.agent:
            ended = replace(call, status=CallStatus.FAILED, finished_at=timezone.now())
            progress.add(replace(ended, result=LEFT_WORKING))
    ends_children = not is_waiting and any(call.agent for call in progress.calls)
    with transaction.atomic() if ends_children else nullcontext():  # else it is one statement
        _save(
            progress,
            ending.usage,
            None if is_waiting else _answer(progress, ending),
            status=ending.status,
            text=ending.text,
            has_output=ending.output is not None,
            error=ending.error and asdict(ending.error),
            finished_at=None if is_waiting else timezone.now(),
            checkpoint=progress.checkpoint if is_waiting else None,
        )
        if ends_children:
            _end_children(progress.run_id, ending)


def _answer(progress: Progress, ending: RunEnded) -> Message | None:
    if progress.above:
        return None  # a child says nothing in the conversation
    replay = replay_of(list(progress.steps.values()), "".join(progress.unfinished_text))
    if not (ending.text or replay or ending.status == RunStatus.SUCCEEDED):
        return None
    return Message(
        conversation_id=progress.conversation_id,
        run_id=progress.run_id,
        role=Role.ASSISTANT,
        text=ending.text,
        replay=replay,
    )


def stored_ending(run_id: UUID) -> RunEnded | None:
    """None while the run is going."""
    run = Run.objects.defer("context_json").filter(id=run_id).first()
    if run is None:
        return RunEnded("cancelled", "", Usage())
    if run.status == RunStatus.RUNNING:
        return None
    status: Any = run.status
    error, has_action = (
        run.error and Failure(**run.error),
        run.has_output and hasattr(run, "action"),
    )
    return RunEnded(status, run.text, run.usage, error, run.output, has_action)


def end_from_outside(
    run: Run, status: Literal["failed", "cancelled", "interrupted"], error: Failure | None = None
) -> None:
    """Ends an unfinished run that no process has, and all below it. Its row must be locked."""
    if run.status == RunStatus.WAITING:
        Run.objects.filter(id=run.id).update(status=RunStatus.RUNNING)
        pending = run.approvals.filter(status=ApprovalStatus.PENDING)
        pending.update(status=ApprovalStatus.WITHDRAWN, decided_at=Now())
    progress = progress_of(run)
    ending = RunEnded(status, progress.text, _last_known_usage(run), error)
    save_ending(progress, ending)
    end_span_from_outside(run, ending)
    transaction.on_commit(lambda: report_ending(run.id, run.agent_name, run.mode, ending))


def progress_of(run: Run) -> Progress:
    notes = [Note(**note) for note in run.notes]
    steps = {step.number: step for step in run.steps}
    above = [run.parent_id] if run.parent_id else []
    return Progress(run.id, run.conversation_id, notes, steps, above=above)


def _end_children(run_id: UUID, ending: RunEnded) -> None:
    """Those that wait, or whose process is gone. The others have ended by themselves."""
    unfinished = Run.objects.filter(parent=run_id, status__in=UNFINISHED)
    for child in unfinished.select_for_update(no_key=True):
        if ending.status == RunStatus.INTERRUPTED:
            end_from_outside(child, "interrupted", INTERRUPTED)
        else:
            end_from_outside(child, "cancelled")


def _last_known_usage(run: Run) -> Usage:
    """A parent's row lags behind while its children work."""
    parts = [step.usage for step in run.steps if isinstance(step, ModelStep)]
    counted = sum([*parts, *map(_last_known_usage, run.children.all())], Usage())
    return max(run.usage, counted, key=lambda usage: usage.input_tokens + usage.output_tokens)


def _save(progress: Progress, usage: Usage, answer: Message | None = None, **columns: Any) -> None:
    columns |= {"notes": [asdict(note) for note in progress.notes], **asdict(usage)}
    if endpoint := progress.answered_by:
        columns |= {"provider": endpoint.connection.provider, "model": endpoint.api_name}
    unsaved = list(progress.unsaved.values())
    inserts = [_upserting(progress.run_id, step) for step in unsaved]
    inserts += _cite(progress, [p for s in unsaved if isinstance(s, ToolStep) for p in s.passages])
    inserts += [inserting(answer)] if answer else []
    _update_running(progress.run_id, columns, inserts, [*progress.settlements.values()])


def _cite(progress: Progress, passages: Iterable[Passage]) -> list[Write]:
    chunks = [id for passage in passages for id in passage.chunks]
    head = (
        f"INSERT INTO {Citation._meta.db_table} (run_id, chunk_id) SELECT %s, unnest(%s::bigint[])"
    )
    runs = (*progress.above, progress.run_id) if chunks else ()
    return [Write(head, [run_id, chunks], "ON CONFLICT DO NOTHING") for run_id in runs]


def _update_running(
    run_id: UUID,
    columns: dict[str, Any],
    inserts: list[Write],
    settlements: Sequence[Settlement] = (),
) -> None:
    running = {"id": run_id, "status": RunStatus.RUNNING}
    if not settle_with(settlements, updating(Run, running, columns), *inserts):
        raise RunIsOver


def _upserting(run_id: UUID, step: Step) -> Write:
    data = STEP_JSON.dump_python(step, mode="json")
    row = StoredStep(run_id=run_id, number=step.number, data=data)
    return inserting(row, on_conflict="(run_id, number) DO UPDATE SET data = excluded.data")
