"""Who, besides admins, can read what one person says."""

from typing import TypedDict

from agents.models import Agent
from agents.runs.models import Run
from core.accounts.caller import Caller
from core.tracing.destinations import any_takes_content


class Editors(TypedDict):
    agent: str
    owner: str
    organization: str | None


def editors_who_read(caller: Caller) -> list[Editors]:
    """Of each agent that has answered the caller, and that the caller may see."""
    answered = Run.objects.filter(user=caller.user_id).values("agent")
    agents = Agent.objects.visible_to(caller).filter(id__in=answered).order_by("name")
    names = agents.values_list("name", "owner__username", "organization__name")
    return [Editors(agent=name, owner=owner, organization=team) for name, owner, team in names]


def traces_hold_words() -> bool:
    return any_takes_content()
