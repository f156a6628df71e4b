"""`agent`: one turn of an agent, alone or in a conversation that steps share."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any
from uuid import UUID

from pydantic import Field

from agents.runs import leases, store
from agents.runs.delegation.tree import calls_in, tree_of
from agents.runs.models import UNFINISHED, Run, RunStatus
from agents.runs.opening import Turn, TurnRequest, open_turn
from agents.runs.serving import require_servable
from agents.runs.unattended import run_to_end
from agents.workflows.engine.attempts import CHECK_FIRST
from agents.workflows.engine.running import RunningStep
from agents.workflows.expressions.templates import as_text
from agents.workflows.kinds import (
    InDoubt,
    Keys,
    Passing,
    Saving,
    StepFailed,
    StepKind,
    Wait,
    step_kind,
)
from agents.workflows.models.run import Attempt, AttemptQuerySet
from agents.workflows.steps import conversations
from agents.workflows.steps.earlier import last_to_start, may_repeat
from agents.workflows.steps.naming import require_written_out
from agents.workflows.steps.personal import agent_beyond
from agents.workflows.steps.readers import keep_from_others
from core.errors import Conflict, Invalid, NotFound
from core.text import storable

PASSING_CODES = ("provider_unavailable", "reply_cut_short", store.INTERRUPTED.code)
CALLED_TOOLS = f"The agent had called a tool that may write. {CHECK_FIRST}"


class AgentKeys(Keys):
    agent: str = Field(min_length=1, description="Its name, or name@7 for one revision.")
    conversation: str | None = Field(
        default=None,
        min_length=1,
        description="Steps that name the same one see each other's turns.",
    )


@step_kind
class AgentStep(StepKind[AgentKeys]):
    """It never calls `begin_effect`: the agent's run stores each call, so it knows better."""

    name = "agent"
    keys = AgentKeys
    input_help = "What the agent is asked."

    def check(self, keys: AgentKeys, saving: Saving) -> None:
        require_written_out(keys.agent, "agent")
        try:
            require_servable(saving.caller, keys.agent)
        except NotFound as error:
            raise Invalid(error.message, field="agent") from None
        if saving.input is None or not as_text(saving.input).strip():
            raise Invalid("Say what the agent is asked.", field="input")

    def run(self, keys: AgentKeys, step: RunningStep) -> Any:
        if "agent_run" not in step.started:
            if (turn := _open(keys, step)) is None:
                return Wait()
            try:
                run_to_end(step, turn)
            finally:
                _account_for(step.attempt)
        if (run := _account_for(step.attempt)) is None:
            raise StepFailed("The agent's run has been deleted.", code="agent_run_deleted")
        if run.status in UNFINISHED:  # it waits for approval, or goes on in another worker
            return Wait()
        if keys.conversation:
            conversations.wake_next(run.conversation_id)
        if run.status != RunStatus.SUCCEEDED:
            raise _failure_of(run)
        return run.output if run.has_output else run.text

    def ready(self, waiting: AttemptQuerySet) -> Iterator[Attempt]:
        begun = list(waiting.filter(started__has_key="agent_run"))
        unfinished = _unfinished(attempt.started["agent_run"] for attempt in begun)
        yield from (each for each in begun if each.started["agent_run"] not in unfinished)
        yield from conversations.whose_turn(waiting)

    def abandon(self, attempt: Attempt) -> None:
        if run := _account_for(attempt):
            leases.request_cancel(run.id)


def _open(keys: AgentKeys, step: RunningStep) -> Turn | None:
    """None if another step has the conversation."""
    text, failed = storable(as_text(step.input)), _failed_before(step)
    shared = conversations.id_of(step, keys.conversation) if keys.conversation else None
    keep_from_others(step, partial(agent_beyond, step.caller, keys.agent))
    with step.committing():
        request = TurnRequest(keys.agent, text, unattended=True)
        if shared:
            request = conversations.within(shared, request, in_place_of=failed)
        try:
            turn = open_turn(step.caller, request)
        except Conflict as refusal:
            if refusal.code != "turn_in_progress":
                raise
            step.remember(queued_for=str(shared))
            return None
        step.remember(agent_run=str(turn.run_id))
    return turn


def _failed_before(step: RunningStep) -> Run | None:
    """The run of an earlier attempt, if it did nothing that this one might repeat."""
    earlier = last_to_start(step, "agent_run")
    if earlier is None or (run := _account_for(earlier)) is None:
        return None
    if run.status in UNFINISHED:
        raise Passing("The agent's last run has not stopped yet.", code="turn_in_progress")
    if not _has_acted(run):
        return run
    if not may_repeat(step, earlier):  # a timeout is retried without asking the kind
        raise InDoubt(f"The last attempt was cut short. {CALLED_TOOLS}")
    return None


def _account_for(attempt: Attempt) -> Run | None:
    """Copies what its run has spent so far, which outlives the run, and returns the run."""
    run = Run.objects.defer("context_json").filter(id=attempt.started.get("agent_run")).first()
    if run:
        attempt.record_usage(run.usage)
    return run


def _has_acted(run: Run) -> bool:
    tree = tree_of(run)
    fired = any(hasattr(each, "action") for each in tree)
    return fired or any(call.may_write for call in calls_in(tree))


def _failure_of(run: Run) -> StepFailed:
    if run.error is None:
        return StepFailed("The agent's run was cancelled.", code="agent_run_cancelled")
    code, message = run.error["code"], run.error["message"]
    if code not in PASSING_CODES:
        return StepFailed(message, code=code)
    return InDoubt(f"{message} {CALLED_TOOLS}") if _has_acted(run) else Passing(message, code=code)


def _unfinished(run_ids: Iterable[str]) -> set[str]:
    runs = Run.objects.filter(id__in=map(UUID, run_ids), status__in=UNFINISHED)
    return set(map(str, runs.values_list("id", flat=True)))
