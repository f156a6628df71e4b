"""The spans of runs and of their searches. A run has one for each stretch between approvals."""

from collections.abc import Awaitable, Sequence
from functools import partial
from typing import TYPE_CHECKING
from uuid import UUID

from django.db import transaction

from agents.runs.events import RunEnded
from core.tracing.spans import Attributes, Content, Span, current_span, new_span_id, within
from knowledge.evidence import Passage
from providers.calls import Note
from providers.spans import of_model, of_usage

if TYPE_CHECKING:
    from agents.runs.models import Run
    from agents.runs.opening import Turn
    from agents.runs.retrieval.shelf import Findings


def begin_span(turn: "Turn") -> Span | None:
    if turn.place is None:
        return None
    agent, parent_id = turn.agent, turn.above[-1] if turn.above else None
    span = Span("invoke_agent", agent.name, turn.place, id=_first_span_id(turn.run_id))
    if turn.resumed:  # below the call that resumed it, or else below its own first span
        caller = current_span() if parent_id else None
        span.place, span.id = (caller or span).below, new_span_id()
    span.shared = _ids(turn.run_id, turn.conversation_id, parent_id, turn.caller.username)
    span.attributes = {
        "gen_ai.agent.name": agent.name,
        "gen_ai.agent.id": str(agent.id),
        "gen_ai.agent.version": str(agent.revision),
        "gen_ai.provider.name": of_model(agent.endpoint)["gen_ai.provider.name"],
        "agentconsole.run.mode": turn.mode.value,
        "agentconsole.run.leg": turn.resumed.leg if turn.resumed else None,
    }
    return span


def end_span(span: Span, question: str, ending: RunEnded, notes: Sequence[Note]) -> None:
    # Not under gen_ai, where backends would add it to the same tokens on the model calls.
    span.attributes |= of_usage(ending.usage, "agentconsole")
    span.attributes["agentconsole.usage.cost_usd"] = span.attributes.pop("agentconsole.cost_usd")
    span.attributes["agentconsole.run.status"] = ending.status
    span.attributes["agentconsole.run.notes"] = [note.code for note in notes] or None
    if ending.error:
        span.fail(ending.error.code, ending.error.message)
    span.content = partial(_exchange, question, ending.text, ending.status)
    span.end()


def first_span_of(run: "Run") -> Span | None:
    """Stands for a span that was sent long ago, so that more can go below it."""
    if run.place is None:
        return None
    shared = _ids(run.id, run.conversation_id, run.parent_id, run.user.username)
    return Span("invoke_agent", run.agent_name, run.place, {}, shared, id=_first_span_id(run.id))


def end_span_from_outside(run: "Run", ending: RunEnded) -> None:
    """For a run that no process has: its own has died, or it was waiting."""
    if (span := first_span_of(run)) is None:
        return
    if run.checkpoint is None:  # it never waited, so its first span was never sent
        span.started_ns = int(run.started_at.timestamp() * 1e9)
    else:
        span = span.child(span.operation, span.subject, {})
    span.attributes["gen_ai.agent.name"] = run.agent_name
    transaction.on_commit(partial(end_span, span, "", ending, ()))


async def traced_search(query: str, top_k: int, search: Awaitable["Findings"]) -> "Findings":
    if (parent := current_span()) is None:
        return await search
    span = parent.child("retrieval", "documents", {"gen_ai.request.top_k": top_k})
    with span.timing(), within(span):
        found = await search
        span.attributes["agentconsole.passages"] = len(found.passages)
        span.content = partial(_evidence, query, found.passages)
    return found


def _first_span_id(run_id: UUID) -> str:
    return run_id.hex[16:]


def _ids(run_id: UUID, conversation_id: UUID, parent_id: UUID | None, username: str) -> Attributes:
    return {
        "agentconsole.run.id": str(run_id),
        "agentconsole.parent_run.id": parent_id and str(parent_id),
        "gen_ai.conversation.id": str(conversation_id),
        "user.id": username,
    }


def _exchange(question: str, answer: str, status: str) -> Content:
    asked = {"role": "user", "parts": [{"type": "text", "content": question}]}
    said = {"role": "assistant", "parts": [{"type": "text", "content": answer}]}
    reason = "stop" if status == "succeeded" else status
    return Content(
        question,
        answer,
        input_messages=[asked] if question else [],
        output_messages=[said | {"finish_reason": reason}] if answer else [],
    )


def _evidence(query: str, passages: Sequence[Passage]) -> Content:
    documents = [
        {"id": str(passage.hit), "source": excerpt.source, "content": excerpt.text}
        for passage in passages
        if (excerpt := passage.excerpt)
    ]
    return Content(query, documents=documents)
