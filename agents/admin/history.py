"""The versions of a prompt, as pages list them."""

from typing import Any

from django.db.models.functions import Left

from agents.models import Agent, Prompt
from core.accounts.caller import Caller

ROWS = 10
OPENING_LENGTH = 120


def with_openings(prompts: Any) -> Any:
    """Prompts for a list: each has its `opening`, and its body stays in the database."""
    return prompts.annotate(opening=Left("body", OPENING_LENGTH)).defer("body")


def versions_for(caller: Caller, agent: Agent) -> list[Prompt]:
    versions = Prompt.objects.visible_to(caller).filter(name=agent.prompt.name)
    return list(with_openings(versions).select_related("author")[:ROWS])
