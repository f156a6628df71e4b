"""The tools that a replay offers. No server is asked for them, and none of them can be run.

What the original was offered stays as it was, unless the revision has dropped it. What the
revision has added comes from the server's last listing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from agents.runs.catalog.tools import operations_for
from agents.runs.checkpoint import budget_for
from agents.runs.opening import Turn
from agents.runs.preparing import Preparation
from agents.spec import AgentSpec, BindingSpec
from providers.accounting import UNRECORDED
from providers.calls import Note
from providers.messages import ToolSchema
from providers.tools.listing import ListedTool, tools_in, usable_names
from providers.tools.models import Listing
from providers.tools.offers import within_limit
from providers.tools.tool import Output, Tool
from providers.tools.toolbox import Toolbox, by_model_name


@dataclass(frozen=True, slots=True)
class Listings:
    """What a revision's servers were last seen to offer, by their ids."""

    tools: dict[int, list[ListedTool]]
    usable: dict[int, set[str]]

    @classmethod
    def of(cls, spec: AgentSpec) -> "Listings":
        ids = [bound.server_id for bound in spec.tools]
        rows = Listing.objects.filter(server__in=ids, server__archived_at=None)
        tools = {row.server_id: tools_in(row) for row in rows.exclude(listed_at=None)}
        return cls(tools, usable_names(ids))


def toolbox_for(
    turn: Turn, then: AgentSpec, recorded: Sequence[ToolSchema], listings: Listings
) -> Toolbox:
    tools, notes = _builtins(turn, then, recorded), []
    bound_then = {bound.server_id: bound for bound in then.tools}
    for bound in turn.agent.spec.tools:
        before, listed = bound_then.get(bound.server_id), listings.tools.get(bound.server_id)
        kept = _recorded_of(before, recorded, listed or ()) if before else ()
        added = [
            _tool(each)
            for each in listed or ()
            if each.name in listings.usable.get(bound.server_id, ())
            and not (before and _allows(before, each.name))
        ]
        offered = [tool for tool in (*kept, *added) if _allows(bound, tool.name)]
        tools += [replace(tool, server=bound.server) for tool in offered]
        if listed is None and not before:
            message = f"The tools of “{bound.server}” were left out: it has never been listed."
            notes.append(Note("server_not_replayed", f"{message} Test it, and replay again."))
    tools, cut = within_limit(tools, turn.agent.endpoint.max_tools)
    return Toolbox(by_model_name(tools), notes + cut)


def _builtins(turn: Turn, then: AgentSpec, recorded: Sequence[ToolSchema]) -> list[Tool]:
    """Whether an old sub-agent is offered depends on the original's caller, and not on this one."""
    now, schemas = turn.agent.spec, {schema.name: schema for schema in recorded}
    old_names = {child.id: child.name for child in then.sub_agents}
    # So do the catalog's tools, unless this revision is the first to allow them.
    allowed_then = [each for bound in then.catalog for each in operations_for(bound)]
    operations = {
        bound.source: [
            o for o in operations_for(bound) if o.name in schemas or o not in allowed_then
        ]
        for bound in (now.catalog if turn.use_tools else ())
    }
    operations = {source: offered for source, offered in operations.items() if offered}
    budget = budget_for(turn, UNRECORDED)  # nothing is called
    own = Preparation(turn, budget, _never_run, operations=operations).builtins
    children = {tool.agent: tool for tool in own if tool.agent}
    tools = [tool for tool in own if not tool.agent]
    for child in now.sub_agents if now.limits.depth else ():
        if child.id in old_names and then.limits.depth:
            name = f"agent__{old_names[child.id]}"
            if schema := schemas.get(_model_name("", name)):
                tools.append(replace(_tool(schema), name=name, agent=child.name))
        elif child.name in children:
            tools.append(children[child.name])
    return [replace(tool, run=_never_run) for tool in tools]


def _recorded_of(
    bound: BindingSpec, recorded: Sequence[ToolSchema], listed: Sequence[ListedTool]
) -> Iterator[Tool]:
    """Under their own names, which the model may have been shown mended or shortened."""
    named = partial(_model_name, bound.server)
    own_names = {named(name): name for name in (*(bound.tools or ()), *(t.name for t in listed))}
    for schema in recorded:
        name = own_names.get(schema.name, schema.name.partition("__")[2])
        if named(name) == schema.name:
            yield replace(_tool(schema), name=name)


def _allows(bound: BindingSpec, tool: str) -> bool:
    return bound.tools is None or tool in bound.tools


def _model_name(server: str, tool: str) -> str:
    return next(iter(by_model_name([Tool(tool, "", {}, _never_run, server)])))


def _tool(described: ToolSchema | ListedTool) -> Tool:
    return Tool(described.name, described.description, described.input_schema, _never_run)


async def _never_run(*call: object) -> Output:
    raise AssertionError("A replay runs no tool.")
