"""What an agent or a tool reaches for its caller, and would not for another person.

The answers name no row, since that other person may be shown them.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress

from agents.models import Agent, Skill
from agents.runs.delegation.offering import usable_sub_agents
from agents.runs.serving import ServedAgent, serve
from agents.spec import CatalogSpec
from core.accounts.caller import Caller
from core.errors import AppError, Forbidden
from knowledge.catalog.access import scope_for, widest_scope
from knowledge.catalog.models import Source
from knowledge.models import reach_of
from knowledge.reach import Reach
from knowledge.scopes import covers
from providers.tools.credentials.loading import RELATED, is_personal
from providers.tools.models import Server


def agent_beyond(caller: Caller, reference: str, other: Caller) -> str | None:
    served = serve(caller, reference, with_tools=False)
    if served.pin and not Agent.objects.editable_by(other).filter(id=served.id).exists():
        return "a revision that is for the agent's editors"
    for agent in _with_sub_agents(caller, served, set()):
        spec = agent.spec
        skills = Skill.objects.filter(id__in=[skill.id for skill in spec.skills])
        if not Agent.objects.visible_to(other).filter(id=agent.id).exists():
            return "an agent that is not shared"
        if set(skills.visible_to(caller)) - set(skills.visible_to(other)):
            return "a skill that is not shared"
        if _has_closed_part(agent.shelf.reach, other):
            return "a closed folder"
        if any(_has_hidden_rows(caller, agent.id, bound, other) for bound in spec.catalog):
            return "data that needs a grant"
        if account := servers_beyond([bound.server_id for bound in spec.tools]):
            return account
    return None


def servers_beyond(ids: Collection[int]) -> str | None:
    servers = Server.objects.filter(id__in=ids, archived_at=None).select_related(*RELATED)
    return "their own account on a tool server" if any(map(is_personal, servers)) else None


def _with_sub_agents(caller: Caller, agent: ServedAgent, seen: set[str]) -> Iterator[ServedAgent]:
    seen.add(agent.name)
    yield agent
    for child in usable_sub_agents(caller, agent.spec):
        if child.name not in seen:
            with suppress(AppError):  # then it cannot be asked either
                served = serve(caller, child.name, with_tools=False)
                yield from _with_sub_agents(caller, served, seen)


def _has_closed_part(reach: Reach, other: Caller) -> bool:
    closed = reach_of(other).closed
    return any(path in reach and covers(closed, path) for path in (*closed, *reach.scopes))


def _has_hidden_rows(caller: Caller, agent_id: int, bound: CatalogSpec, other: Caller) -> bool:
    owner = Agent.objects.select_related("owner").get(id=agent_id).owner
    try:
        source = Source.objects.get(id=bound.source_id)
        granted, owned = scope_for(caller, source), widest_scope(owner.caller, source)
    except (Source.DoesNotExist, AppError):
        return False
    if owned is None:
        return False
    scope = granted.narrowed(**owned.reach())
    scope = scope.narrowed(capabilities=bound.capabilities, partitions=bound.partitions)
    with suppress(Forbidden):
        if theirs := widest_scope(other, source):
            return scope.narrowed(**theirs.reach()).visible_reach() != scope.visible_reach()
    return True
