"""A run as the page is told it. A stored run is told in the same frames as a live one."""

from dataclasses import asdict
from typing import Any

from agents.runs.events import CallsSent, RunEnded, RunEvent
from agents.runs.models import Run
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
            return [ended(status, text, problem)]
    return []


def stored_frames(run: Run) -> list[Frame]:
    events: list[RunEvent] = []
    said = ""
    for step in run.steps:
        if not isinstance(step, ModelStep):
            events.append(step)
            continue
        thoughts = [part.text for part in step.message.parts if isinstance(part, Reasoning)]
        events += map(ReasoningDelta, filter(None, thoughts))
        if text := step.message.text:
            events.append(delta := TextDelta(PARAGRAPH + text if said else text))
            said += delta.text
    if cut_short := run.text.removeprefix(said):
        events.append(TextDelta(cut_short))
    events += [Note(**note) for note in run.notes]
    problem = run.error and {"code": run.error["code"], "message": run.error["message"]}
    told = [frame for event in events for frame in frames_of(event)]
    return [*told, ended(run.status, run.text, problem)]


def ended(status: str, text: str, error: Frame | None = None) -> Frame:
    return {"type": "ended", "status": status, "text": text, "error": error}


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
        "seconds": None if took is None else took.total_seconds(),
    }
