"""What a waiting run needs in order to go on, and the budget that a run begins or goes on with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from agents.runs.catalog.ledger import Spent
from agents.runs.steps import Context, Step
from providers.accounting import Account
from providers.budget import Inherited, RunBudget, Share
from providers.calls import Note, Usage
from providers.tools.tool import Mode

if TYPE_CHECKING:
    from agents.runs.opening import Turn


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """It is stored as JSON, so a field may be added with a default but never renamed."""

    pin: str  # what followed the agent's name in the request, such as @draft
    mode: Mode
    token_id: int | None
    inherited: Inherited
    rounds: int
    tool_calls: int
    seconds: float  # spent working, since waiting costs nothing
    forfeited: Share = field(default_factory=Share)
    scope_tokens: dict[int, str] = field(default_factory=dict)
    scope_spent: Spent = field(default_factory=dict)  # by the whole tree


CHECKPOINT_JSON = TypeAdapter(Checkpoint)


@dataclass(frozen=True, slots=True)
class Resumed:
    leg: int
    checkpoint: Checkpoint
    spent: Usage
    context: Context
    steps: Sequence[Step]
    notes: Sequence[Note]
    approved: frozenset[int]  # step numbers
    refusals: Mapping[int, str]  # what the model is told, by step


def checkpoint_of(turn: "Turn", budget: RunBudget) -> Any:
    used = (budget.rounds, budget.tool_calls, budget.elapsed_seconds, budget.held)
    held = (turn.holding.tokens, dict(turn.holding.ledger.spent))
    kept = Checkpoint(turn.agent.pin, turn.mode, turn.caller.token_id, turn.inherited, *used, *held)
    return CHECKPOINT_JSON.dump_python(kept, mode="json")


def budget_for(turn: "Turn", account: Account, parent: RunBudget | None = None) -> RunBudget:
    """The agent's own limits, which what it inherits can only narrow."""
    limits: dict[str, Any] = {}
    for key, own in turn.agent.spec.limits:
        both = (own, getattr(turn.inherited, key))
        limits[key] = min((limit for limit in both if limit is not None), default=None)
    budget = RunBudget(**limits, parent=parent, pacer=turn.rehearsal.pacer, account=account)
    if turn.resumed:
        used = turn.resumed.checkpoint
        budget.rounds, budget.tool_calls = used.rounds, used.tool_calls
        budget.spent, budget.held = turn.resumed.spent, used.forfeited
        budget.began -= used.seconds
    return budget
