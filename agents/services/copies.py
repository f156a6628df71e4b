from itertools import count

from agents.document import AgentChanges
from agents.exporting import document_of
from agents.models import Agent, Visibility
from agents.services.agents import save_agent
from core.accounts.caller import Caller
from core.fields import NAME_LENGTH
from core.writes import configuring

# An organization's authors may edit even a private agent, and a doctype has only one extractor.
NOT_COPIED = {"visibility": Visibility.PRIVATE.value, "organization": None, "extracts": None}


def duplicate_agent(caller: Caller, agent: Agent, name: str | None = None) -> Agent:
    """A private copy of the draft, made as if the caller had written it: every link is checked."""
    with configuring(caller):
        agent = Agent.objects.get(id=agent.id)
        agent.require_editor(caller)
        keys = document_of(agent) | NOT_COPIED
        keys["name"] = _free_name(agent.name) if name is None else name
        return save_agent(caller, None, AgentChanges.model_validate(keys))


def _free_name(stem: str) -> str:
    endings = ("-copy" if number == 1 else f"-copy-{number}" for number in count(1))
    names = (stem[: NAME_LENGTH - len(ending)] + ending for ending in endings)
    return next(name for name in names if not Agent.objects.filter(name=name).exists())
