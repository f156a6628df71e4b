"""Who can have a server's tool called."""

from typing import Any

from django.db.models import Q

from agentconsole.access.answers import AccessAnswer, Everyone, Reason, Ways
from agentconsole.access.holders import Holder, revisions_with, through_agents
from agentconsole.access.sharing import ADMIN
from agentconsole.access.workflows import Flow, through_workflows
from agents.models import Visibility
from agents.spec import ActionSpec, BindingSpec
from core.accounts.caller import Caller
from core.errors import Invalid, NotFound
from providers.tools.listing import listing_of, tools_in
from providers.tools.models import Server, ServerGrant

BINDS = Reason("binds", "May give its server to an agent or a workflow.")


def who_reaches_tool(reference: str) -> AccessAnswer:
    name, _, tool = reference.partition(".")
    if not (name and tool):
        raise Invalid("Write it as server.tool.", field="tool")
    if not (server := Server.objects.filter(name=name, archived_at=None).first()):
        raise NotFound(f"There is no server “{name}”.")
    listing, notes = listing_of(server), []
    if listing and listing.listed_at and tool not in [each.name for each in tools_in(listing)]:
        raise NotFound(f"The server “{name}” has no tool “{tool}”.")
    if not server.enabled:
        notes.append(Reason("off", "Its server is off. These people reach it once that is on."))
    if tool in server.approve:
        notes.append(Reason("approval", "Each call to it needs approval."))
    everyone = Everyone()
    return everyone.answer(f"the tool {reference}", _ways(everyone.callers, server, tool), notes)


def _ways(people: list[Caller], server: Server, tool: str) -> Ways:
    granted = set(ServerGrant.objects.filter(server=server).values_list("organization", flat=True))

    def may_bind(person: Caller) -> bool:
        is_open = not granted or not granted.isdisjoint(person.organization_ids)
        return person.is_admin or (person.is_staff and is_open)

    def calls_it(flow: Flow) -> bool:
        called = (step.own["tool"] for step in flow.steps("tool"))
        return f"{server.name}.{tool}" in called and may_bind(flow.author)

    yield from ((each, ADMIN if each.is_admin else BINDS) for each in people if may_bind(each))
    have_it, had_it = _agents_with(server, tool)
    yield from through_agents(people, have_it, "agent", "May use the agent {}, which has it.")
    yield from through_agents(
        people, had_it, "revision", "Edits {}, and may run a revision that has it."
    )
    yield from through_workflows(people, calls_it)


def _agents_with(server: Server, tool: str) -> tuple[list[Holder], list[Holder]]:
    """Those that serve it, and those with it in another revision, which is private to editors."""
    held = {"server_id": server.id}
    naming = Q(spec__contains={"tools": [held]}) | Q(spec__contains={"chained_action": held})
    serves: dict[Holder, bool] = {}
    for agent, is_served, (bindings, action) in revisions_with(naming, "tools", "chained_action"):
        if _has(bindings, action, server, tool):
            serves[agent] = is_served or serves.get(agent, False)
    return (
        [agent for agent in serves if serves[agent]],
        [agent._replace(visibility=Visibility.PRIVATE) for agent in serves if not serves[agent]],
    )


def _has(bindings: Any, chained: Any, server: Server, tool: str) -> bool:
    action = chained and ActionSpec.model_validate(chained)
    if action and action.server_id == server.id and action.target.partition(".")[2] == tool:
        return True
    parsed = map(BindingSpec.model_validate, bindings or ())
    bound = (each for each in parsed if each.server_id == server.id)
    return any(each.tools is None or tool in each.tools for each in bound)
