"""The events that end a run: an answer, an error, a cancellation, or interrupts."""

from collections.abc import Sequence
from typing import Any, cast
from uuid import UUID

from ag_ui import core as ag

from agents.chat.ag_ui.requests import Verdict
from agents.chat.ag_ui.stored import Record
from agents.chat.ag_ui.voice import call_id
from agents.runs.events import RunEnded
from agents.runs.models import Approval
from agents.runs.retrieval.reading import Cited
from providers.calls import Usage

VERDICT_SCHEMA = Verdict.model_json_schema()


def last_event(ending: RunEnded, record: Record, names: dict[str, Any]) -> ag.BaseEvent:
    usage = [_usage(ending.usage)]
    if error := ending.error:
        return ag.RunErrorEvent(message=error.message, code=error.code, usage=usage)
    outcome: Any
    if ending.status == "waiting":
        outcome = ag.RunFinishedInterruptOutcome(interrupts=list(map(_interrupt, record.pending)))
    elif ending.status == "cancelled":
        outcome = ag.RunFinishedCancelledOutcome()
    else:
        outcome = ag.RunFinishedSuccessOutcome()
    return ag.RunFinishedEvent(**names, outcome=outcome, result=ending.output, usage=usage)


def child_ended(subagent_id: str, ending: RunEnded | None) -> ag.BaseEvent:
    """With no ending, it was stopped along with a run above it."""
    if ending and ending.status == "succeeded":
        outcome = ag.SubagentFinishedSuccessOutcome()
        return ag.SubagentFinishedEvent(subagent_run_id=subagent_id, outcome=outcome)
    error = ending and ending.error
    code, message = (error.code, error.message) if error else ("cancelled", "It was stopped.")
    return ag.SubagentErrorEvent(subagent_run_id=subagent_id, code=code, message=message)


def child_suspended(subagent_id: str, record: Record) -> ag.BaseEvent:
    own = [str(each.id) for each in record.pending if str(each.calling_run_id) == subagent_id]
    outcome = ag.SubagentFinishedSuspendedOutcome(interrupt_ids=own or None)
    return ag.SubagentFinishedEvent(subagent_run_id=subagent_id, outcome=outcome)


def citations(cited: Sequence[Cited]) -> ag.BaseEvent:
    keys = ("source", "document", "scope", "server", "url")
    value = [{key: str(got) for key in keys if (got := getattr(each, key))} for each in cited]
    return ag.CustomEvent(name="citations", value=value)


def _interrupt(approval: Approval) -> ag.Interrupt:
    is_a_childs = approval.calling_run_id != approval.run_id
    return ag.Interrupt(
        id=str(approval.id),
        reason="tool_call",
        message=f"The call to {approval} needs approval.",
        tool_call_id=call_id(cast(UUID, approval.calling_run_id), approval.step),
        subagent_run_id=str(approval.calling_run_id) if is_a_childs else None,
        response_schema=VERDICT_SCHEMA,
        expires_at=approval.expires_at.isoformat(),
    )


def _usage(usage: Usage) -> ag.TokenUsage:
    return ag.TokenUsage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        total_tokens=usage.input_tokens + usage.output_tokens,
        reasoning_tokens=usage.reasoning_tokens,
        cached_input_tokens=usage.cache_read_tokens,
    )
