"""Adds or removes one of an agent's links. The list is read under the lock, so none is lost."""

from dataclasses import dataclass

from agents.document import AgentChanges
from agents.exporting import shared_keys_of
from agents.models import Agent
from agents.services.agents import save_agent
from core.accounts.caller import Caller
from core.errors import Invalid, NotFound
from core.parsing import parse_as
from core.writes import configuring
from providers.messages import Json


@dataclass(frozen=True, slots=True)
class LinkList:
    key: str  # of the document
    noun: str
    named_by: str  # the key of a link that names what it points at
    is_plain: bool = False  # the document lists only the names

    def of(self, agent: Agent) -> dict[str, Json]:
        listed = shared_keys_of(agent)[self.key]
        links = [{self.named_by: name} for name in listed] if self.is_plain else listed
        return {link[self.named_by]: link for link in links}

    def add(self, caller: Caller, agent: Agent, link: Json) -> tuple[Json, bool]:
        """The stored link, and whether it is new. One that exists keeps the keys left out."""
        name = link[self.named_by]
        with configuring(caller):
            links = self._editable(caller, agent)
            agent = self._save(caller, agent, links | {name: links.get(name, {}) | link})
            return self.of(agent)[name], name not in links

    def remove(self, caller: Caller, agent: Agent, name: str) -> None:
        with configuring(caller):
            links = self._editable(caller, agent)
            if links.pop(name, None) is None:
                raise NotFound(f"{agent} has no {self.noun} “{name}”.")
            self._save(caller, agent, links)

    def _editable(self, caller: Caller, agent: Agent) -> dict[str, Json]:
        agent.require_editor(caller)
        return self.of(Agent.objects.get(id=agent.id))

    def _save(self, caller: Caller, agent: Agent, links: dict[str, Json]) -> Agent:
        listed = list(links if self.is_plain else links.values())
        try:
            return save_agent(caller, agent, parse_as(AgentChanges, {self.key: listed}))
        except Invalid as error:
            if (error.field or "").startswith(f"{self.key}["):  # a place that the caller never gave
                raise Invalid(error.reason, field=self.named_by) from error
            raise


SERVERS = LinkList("tools", "server", named_by="server")
SKILLS = LinkList("skills", "skill", named_by="name")
SUB_AGENTS = LinkList("sub_agents", "sub-agent", named_by="agent", is_plain=True)
SCOPES = LinkList("scopes", "scope", named_by="scope", is_plain=True)
