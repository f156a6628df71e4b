from collections.abc import Mapping

from agentconsole.access.answers import AccessAnswer, Everyone, Reason
from agentconsole.access.folders import who_reaches_folder
from agentconsole.access.sharing import why_uses
from agentconsole.access.tools import who_reaches_tool
from agents.models import Agent
from core.accounts.caller import Caller
from core.errors import Invalid, NotFound
from core.text import storable


def who_reaches_agent(name: str) -> AccessAnswer:
    if not (agent := Agent.objects.filter(name=name).first()):
        raise NotFound(f"There is no agent “{name}”.")
    everyone, notes = Everyone(), []
    if agent.archived_at or not agent.enabled:
        state = "archived" if agent.archived_at else "switched off"
        notes.append(Reason("off", f"It is {state}. These people reach it once it is back."))
    ways = ((person, reason) for person in everyone.callers for reason in why_uses(person, agent))
    return everyone.answer(f"the agent {agent}", ways, notes)


QUESTIONS = {"agent": who_reaches_agent, "folder": who_reaches_folder, "tool": who_reaches_tool}


def who_reaches(caller: Caller, query: Mapping[str, str]) -> AccessAnswer:
    caller.require_admin("ask who can reach something")
    asked = [kind for kind in QUESTIONS if query.get(kind)]
    if len(asked) != 1:
        raise Invalid("Name one agent, folder or tool.")
    return QUESTIONS[asked[0]](storable(query[asked[0]]).strip())
