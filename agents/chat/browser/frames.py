"""A run as the page is told it. A stored run is told in the same frames as a live one."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any
from uuid import UUID

from agents.chat.browser.approvals import Card
from agents.runs.catalog.reading import whole_result_of
from agents.runs.delegation.tree import calls_in
from agents.runs.events import (
    CallsSent,
    ChildEvent,
    PassagesShown,
    RunEnded,
    RunEvent,
    ToolProgress,
)
from agents.runs.models import Run
from agents.runs.retrieval.reading import Cited, named_sources
from agents.runs.steps import ToolStep
from providers.calls import Note, ReasoningDelta, TextDelta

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
        case ToolProgress(step, done, total, message):
            fraction = done / total if total else None
            if fraction is not None and not 0 <= fraction <= 1:  # nor is NaN any JSON
                fraction = None
            return [{"type": "progress", "number": step, "fraction": fraction, "message": message}]
        case ChildEvent(step, run_id, agent, inner):
            return of_child(step, run_id, agent, frames_of(inner))
        case Note():
            return [{"type": "note", **asdict(event)}]
        case RunEnded(status, text, _, error):
            problem = {"code": error.code, "message": error.message} if error else None
            typed = [output(text)] if event.output is not None else []
            action = [{"type": "action", "status": "queued"}] if event.has_action else []
            return [*typed, *action, ended(status, text, problem)]
    return []


def cites(event: RunEvent) -> bool:
    if isinstance(event, ChildEvent):
        return cites(event.event)
    if isinstance(event, ToolStep):
        return bool(event.passages or event.sources)
    return isinstance(event, PassagesShown)


def citation_frames(tree: list[Run], documents: Sequence[Cited]) -> list[Frame]:
    """Names only. The page asks for a passage when it is opened, and rights are checked then."""
    cited = [
        {"source": each.source, "document": each.document, "server": each.server, "url": each.url}
        for each in (*documents, *named_sources(calls_in(tree)))
    ]
    return [{"type": "citations", "cited": cited}] if cited else []


def of_child(step: int, run_id: UUID, agent: str, told: Iterable[Frame]) -> list[Frame]:
    """A sub-agent's notes are left out, because the run above repeats them under its name."""
    within = {"type": "child", "number": step, "child": run_id, "agent": agent}
    return [{**within, "frame": frame} for frame in told if frame["type"] != "note"]


def approval(card: Card) -> Frame:
    expires_at = card.expires_at.isoformat()
    return asdict(card) | {"type": "approval", "expires_at": expires_at}


def ended(status: str, text: str, error: Frame | None = None) -> Frame:
    return {"type": "ended", "status": status, "text": text, "error": error}


def output(json_text: str) -> Frame:
    return {"type": "output", "json": json_text}


def _call(step: ToolStep) -> Frame:
    took = step.finished_at - step.started_at if step.finished_at else None
    return {
        "type": "call",
        "number": step.number,
        "server": step.server or ("sub-agent" if step.agent else ""),
        "tool": step.agent or step.tool or step.call.name,
        "arguments": step.call.arguments,
        "status": step.status,
        "result": step.result,
        "whole_result": whole_result_of(step),
        "passages": [passage.hit for passage in step.passages],
        "seconds": None if took is None else took.total_seconds(),
    }
