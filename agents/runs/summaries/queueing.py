"""Asks for a summary as a turn ends."""

from agents.runs.cutting import SHORTENED
from agents.runs.opening import Turn
from agents.runs.steps import ModelStep
from agents.runs.store import Progress
from core.jobs.kinds import kind_named
from core.jobs.services import enqueue
from providers.pricing import context_tokens
from providers.tools.tool import Mode

JOB = "summarize"
FULL = 3 / 4  # of the model's window


def summary_due_before(turn: Turn, progress: Progress) -> int | None:
    """Costs no query."""
    if turn.mode is not Mode.LIVE or not turn.past.unsummarized:
        return None
    policy = turn.agent.spec.context_policy
    return turn.past.next_summary_before(turn.asked, policy, is_full=_is_full(turn, progress))


def queue_summary(turn: Turn, before: int) -> None:
    kind = kind_named(JOB)  # by name, because its work is a run, whose ending comes through here
    assert kind
    enqueue(
        kind,
        turn.caller,
        subject="A conversation's summary",
        key=str(turn.conversation_id),
        run=str(turn.run_id),
        after=turn.past.summary_through,
        before=before,
    )


def _is_full(turn: Turn, progress: Progress) -> bool:
    used = [step.usage for step in progress.steps.values() if isinstance(step, ModelStep)]
    most = max((usage.input_tokens + usage.output_tokens for usage in used), default=0)
    window = context_tokens(turn.agent.endpoint)
    return SHORTENED in progress.notes or bool(window and most >= FULL * window)
