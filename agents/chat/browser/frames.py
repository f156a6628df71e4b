"""A run as the page is told it. A stored run is told in the same frames as a live one."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from agents.runs.actions.api import FiredActionSerializer
from agents.runs.events import CallsSent, PassagesShown, RunEnded, RunEvent
from agents.runs.models import Run
from agents.runs.retrieval.reading import Cited, named_sources
from agents.runs.steps import ModelStep, ToolStep
from agents.runs.store import PARAGRAPH
from providers.calls import Note, ReasoningDelta, TextDelta
from providers.messages import Reasoning

Frame = dict[str, Any]


def frames_of(event: RunEvent) -> list[Frame]:
    match event:
        case TextDelta(text):
            return [{"type": "text", "text": text}]
        case ReasoningDelta(text):
            return [{"type": "reasoning", "text": text}]
        case CallsSent(steps):
            return [_call(step) for step in steps]
        case ToolStep():
            return [_call(event)]
        case Note():
            return [{"type": "note", **asdict(event)}]
        case RunEnded(status, text, _, error):
            problem = {"code": error.code, "message": error.message} if error else None
            output = [_output(text)] if event.output is not None else []
            action = [{"type": "action", "status": "queued"}] if event.has_action else []
            return [*output, *action, ended(status, text, problem)]
    return []


def cites(event: RunEvent) -> bool:
    if isinstance(event, ToolStep):
        return bool(event.passages or event.sources)
    return isinstance(event, PassagesShown)


def citation_frames(run: Run, documents: Sequence[Cited]) -> list[Frame]:
    """Names only. The page asks for a passage when it is opened, and rights are checked then."""
    cited = [
        {"source": each.source, "document": each.document, "server": each.server, "url": each.url}
        for each in (*documents, *named_sources(run.steps))
    ]
    return [{"type": "citations", "cited": cited}] if cited else []


def stored_frames(run: Run, documents: Sequence[Cited]) -> list[Frame]:
    events: list[RunEvent] = []
    said = ""
    for step in run.steps:
        if not isinstance(step, ModelStep):
            events.append(step)
            continue
        thoughts = [part.text for part in step.message.parts if isinstance(part, Reasoning)]
        events += map(ReasoningDelta, filter(None, thoughts))
        if text := step.said:
            events.append(delta := TextDelta(PARAGRAPH + text if said else text))
            said += delta.text
    if cut_short := run.text.removeprefix(said):
        events.append(TextDelta(cut_short))
    events += [Note(**note) for note in run.notes]
    problem = run.error and {"code": run.error["code"], "message": run.error["message"]}
    told = [frame for event in events for frame in frames_of(event)]
    if run.has_output:
        told.append(_output(run.text))
    if action := getattr(run, "action", None):
        told.append({"type": "action", **FiredActionSerializer(action).data})
    return [*told, *citation_frames(run, documents), ended(run.status, run.text, problem)]


def ended(status: str, text: str, error: Frame | None = None) -> Frame:
    return {"type": "ended", "status": status, "text": text, "error": error}


def _output(json_text: str) -> Frame:
    return {"type": "output", "json": json_text}


def _call(step: ToolStep) -> Frame:
    took = step.finished_at - step.started_at if step.finished_at else None
    return {
        "type": "call",
        "number": step.number,
        "server": step.server,
        "tool": step.tool or step.call.name,
        "arguments": step.call.arguments,
        "status": step.status,
        "result": step.result,
        "passages": [passage.hit for passage in step.passages],
        "seconds": None if took is None else took.total_seconds(),
    }
