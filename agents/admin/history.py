"""What the agent page lists of the past: revisions, and versions of the prompt."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models.functions import Left

from agents.models import Agent, Prompt, Revision
from core.accounts.caller import Caller

ROWS = 10
OPENING_LENGTH = 120


@dataclass(frozen=True, slots=True)
class Change:
    revision: Revision
    parts: list[str]  # the parts of the definition that differ from the revision before


def revisions_of(agent: Agent, page_number: str | None) -> tuple[Page[Revision], list[Change]]:
    revisions = agent.revisions.all()
    page = Paginator(revisions, ROWS).get_page(page_number)
    start = (page.number - 1) * ROWS
    rows = list(revisions[start : start + ROWS + 1])
    pairs = zip_longest(rows[:ROWS], rows[1:])
    return page, [Change(after, _differences(before, after)) for after, before in pairs]


def _differences(before: Revision | None, after: Revision) -> list[str]:
    if before is None:
        return ["created"]
    return [
        f"prompt v{value['version']}" if key == "prompt" else key.replace("_", " ")
        for key, value in after.spec.items()
        if value != before.spec.get(key)
    ]


def with_openings(prompts: Any) -> Any:
    """Prompts for a list: each has its `opening`, and its body stays in the database."""
    return prompts.annotate(opening=Left("body", OPENING_LENGTH)).defer("body")


def versions_for(caller: Caller, agent: Agent) -> list[Prompt]:
    versions = Prompt.objects.visible_to(caller).filter(name=agent.prompt.name)
    return list(with_openings(versions).select_related("author")[:ROWS])
