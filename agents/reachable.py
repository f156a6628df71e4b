"""What an agent can reach: its servers, folders and sub-agents, and theirs in turn."""

from dataclasses import dataclass, field
from typing import Any

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce

from agents.models import Agent, Revision
from agents.spec import AgentSpec, BindingSpec
from core.accounts.caller import Caller
from providers.tools.models import Server


@dataclass(frozen=True, slots=True)
class ReachedServer:
    binding: BindingSpec
    server: Server | None  # None if the reader may not see it

    @property
    def tools(self) -> list[tuple[str, bool]]:
        """Each that is named, and whether it needs approval. Of all tools, only the guarded."""
        guarded = [*self.binding.approve, *(self.server.approve if self.server else ())]
        named = guarded if self.binding.tools is None else self.binding.tools
        return [(name, name in guarded) for name in dict.fromkeys(named)]


@dataclass(slots=True)
class Reached:
    """Its insides are filled in only for its editors, and only at its first place in the tree."""

    id: int
    name: str
    above: tuple[int, ...] = ()
    agent: Agent | None = None  # None if the reader may not see it
    spec: AgentSpec | None = None
    is_repeat: bool = False
    levels_left: int = 0
    is_too_deep: bool = False
    servers: list[ReachedServer] = field(default_factory=list)
    children: list["Reached"] = field(default_factory=list)

    @property
    def is_cycle(self) -> bool:
        return self.id in self.above


def reachable_from(caller: Caller, agent: Agent) -> Reached:
    """The agent's draft, and the revisions that its sub-agents serve. One query for each level."""
    root = Reached(agent.id, agent.name)
    level, opened, seen = [root], [], set()
    while level:
        agents = _with_specs(caller, [node.id for node in level], as_draft=level == [root])
        for node in level:
            node.agent = found = agents.get(node.id)
            node.is_repeat = node.id in seen
            seen.add(node.id)
            if found and found.editable and not node.is_repeat:
                _open(node, AgentSpec.model_validate(found.spec))
                opened.append(node)
        level = [child for node in level for child in node.children]
    bound = [(node, binding) for node in opened if node.spec for binding in node.spec.tools]
    servers = Server.objects.visible_to(caller).in_bulk([b.server_id for _, b in bound])
    for node, binding in bound:
        node.servers.append(ReachedServer(binding, servers.get(binding.server_id)))
    return root


def _open(node: Reached, spec: AgentSpec) -> None:
    node.spec = spec
    left = min(node.levels_left, spec.limits.depth) if node.above else spec.limits.depth
    node.children = [
        Reached(
            sub.id, sub.name, (*node.above, node.id), levels_left=left - 1, is_too_deep=left < 1
        )
        for sub in spec.sub_agents
    ]


def _with_specs(caller: Caller, ids: list[int], *, as_draft: bool) -> dict[int, Any]:
    revisions = Revision.objects.filter(agent=OuterRef("id"))
    if not as_draft:
        revisions = revisions.filter(number__lte=Coalesce(OuterRef("published"), "number"))
    agents = Agent.objects.visible_to(caller).with_editable(caller)
    return agents.annotate(spec=Subquery(revisions.values("spec")[:1])).in_bulk(ids)
