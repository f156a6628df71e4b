"""Who can have a server's tool called."""

from collections.abc import Iterable
from functools import cache

from django.db.models import Q

from agentconsole.access.answers import AccessAnswer, Everyone, Reason, Ways
from agentconsole.access.sharing import ADMIN, serving_agents, why_edits, why_uses
from agentconsole.access.workflows import Flow, through_workflows
from agents.models import Revision
from agents.spec import ActionSpec, BindingSpec
from core.accounts.caller import Caller
from core.errors import Invalid, NotFound
from providers.tools.listing import listing_of, tools_in
from providers.tools.models import Server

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
    @cache
    def is_open_to_such(role: str, organization_ids: frozenset[int]) -> bool:
        bindable = Server.objects.visible_to(Caller(0, "", role, organization_ids))
        return bindable.filter(id=server.id).exists()

    def may_bind(person: Caller) -> bool:
        return is_open_to_such(person.role, person.organization_ids)

    def calls_it(flow: Flow) -> bool:
        called = (step.own["tool"] for step in flow.steps("tool"))
        return f"{server.name}.{tool}" in called and may_bind(flow.author)

    yield from ((each, ADMIN if each.is_admin else BINDS) for each in people if may_bind(each))
    had_it = _ids_of_agents_that_had(server, tool)
    for agent, spec in serving_agents():
        if _has(spec.tools, spec.chained_action, server, tool):
            reason = Reason("agent", f"May use the agent {agent}, which has it.")
            yield from ((person, reason) for person in people if any(why_uses(person, agent)))
        elif agent.id in had_it:
            reason = Reason("revision", f"Edits {agent}, and may run a revision that has it.")
            yield from ((person, reason) for person in people if any(why_edits(person, agent)))
    yield from through_workflows(people, calls_it)


def _has(
    bindings: Iterable[BindingSpec], action: ActionSpec | None, server: Server, tool: str
) -> bool:
    if action and action.server_id == server.id and action.target.partition(".")[2] == tool:
        return True
    bound = (each for each in bindings if each.server_id == server.id)
    return any(each.tools is None or tool in each.tools for each in bound)


def _ids_of_agents_that_had(server: Server, tool: str) -> set[int]:
    held = {"server_id": server.id}
    naming = Q(spec__contains={"tools": [held]}) | Q(spec__contains={"chained_action": held})
    revisions = Revision.objects.filter(naming).order_by().distinct()
    return {
        agent_id
        for agent_id, bindings, action in revisions.values_list(
            "agent_id", "spec__tools", "spec__chained_action"
        )
        if _has(
            map(BindingSpec.model_validate, bindings or ()),
            action and ActionSpec.model_validate(action),
            server,
            tool,
        )
    }
