"""The sub-agents that a run is offered, and how its model sees them."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from agents.models import Agent
from agents.models.served import served
from agents.spec import AgentSpec
from core.accounts.caller import Caller
from providers.calls import Note
from providers.messages import Json
from providers.tools.tool import CallContext, Output, Suspension, Tool
from providers.tools.toolbox import Toolbox

ADVICE = (
    "It sees nothing of this conversation, so put every name, number and detail that it needs"
    " into the question."
)
SCHEMA: Json = {
    "type": "object",
    "properties": {
        "question": {"type": "string", "pattern": r"\S", "description": "Complete in itself."}
    },
    "required": ["question"],
}

LEFT_OUT = Note(
    "sub_agent_unavailable",
    "Some of the agent's sub-agents were left out: the caller may not use them, or they are off.",
)
TOO_DEEP = Note(
    "depth_limit", "The depth limit was reached, so it ran without its sub-agents (limits.depth)."
)


@dataclass(frozen=True, slots=True)
class SubAgent:
    name: str
    summary: str


Ask = Callable[[SubAgent, Json, CallContext], Awaitable[Output | Suspension]]


def usable_sub_agents(caller: Caller, spec: AgentSpec) -> tuple[SubAgent, ...]:
    ids = [child.id for child in spec.sub_agents]
    usable = Agent.objects.visible_to(caller).filter(id__in=ids, enabled=True, archived_at=None)
    rows = usable.values_list("id", "name", served("summary"))
    found = {id: SubAgent(name, summary) for id, name, summary in rows}
    return tuple(found[id] for id in ids if id in found)


def agent_tool(child: SubAgent, ask: Ask, more_properties: Json) -> Tool:
    lines = [f"Asks the agent {child.name}, and gives its answer.", child.summary, ADVICE]
    description = "\n".join(filter(None, lines))
    # Asking writes nothing. The child's own calls are judged in the mode that it inherits.
    run = partial(ask, child)
    schema = SCHEMA | {"properties": SCHEMA["properties"] | more_properties}
    return Tool(f"agent__{child.name}", description, schema, run, read_only=True, agent=child.name)


def within_depth(box: Toolbox, depth: int) -> Toolbox:
    """At the limit, the agents of other deployments are left out too."""
    if depth > 0:
        return box
    kept = {name: tool for name, tool in box.tools.items() if not tool.agent}
    return box if len(kept) == len(box.tools) else Toolbox(kept, [*box.notes, TOO_DEEP])
