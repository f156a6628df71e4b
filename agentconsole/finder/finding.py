from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlencode

from django.contrib import admin
from django.urls import reverse

from agentconsole.console.navigation import offered_to
from agents.models import Agent
from core.accounts.caller import Caller
from core.console import ReadOnlyAdmin
from core.console.finding import find_rows
from core.errors import Invalid

MAX_QUERY_LENGTH = 200
MAX_WORDS = 10
MOST_OF_A_KIND = 8


@dataclass(frozen=True)
class Found:
    title: str
    link: str


@dataclass(frozen=True)
class Group:
    kind: str
    found: list[Found]
    has_more: bool = False


def find(caller: Caller, query: str) -> list[Group]:
    """In the order of the navigation. Nothing that was said in a run is searched or shown."""
    caller.require_staff("search the console")
    if len(query) > MAX_QUERY_LENGTH or len(query.split()) > MAX_WORDS:
        raise Invalid(f"Search with at most {MAX_WORDS} words and {MAX_QUERY_LENGTH} characters.")
    if not (query := query.strip()):
        return []
    pages = [*_pages(caller, query), *_runs_of_agents(caller, query)]
    groups = [Group("Pages", pages), *_rows(caller, query)]
    return [group for group in groups if group.found]


def _pages(caller: Caller, query: str) -> Iterator[Found]:
    for page in _every_page(caller):
        if all(word in page.title.lower() for word in query.lower().split()):
            yield page


def _every_page(caller: Caller) -> Iterator[Found]:
    for entry in offered_to(caller):
        for page in entry.pages:
            title = page.title if page.title == entry.title else f"{entry.title} / {page.title}"
            yield Found(title, page.link)
    yield Found("Your account / Password and time zone", reverse("account"))


def _runs_of_agents(caller: Caller, query: str) -> Iterator[Found]:
    """For "desk runs" or "runs of desk", since a run has no name of its own."""
    words = query.lower().split()
    if "runs" in words:
        named = " ".join(word for word in words if word not in ("runs", "of"))
        agents = find_rows(Agent, caller, named, by=["name"], called="{name}", limit=MOST_OF_A_KIND)
        listing = reverse("admin:runs_run_changelist")
        for _, name in agents:
            yield Found(f"Runs of {name}", f"{listing}?{urlencode({'agent': name})}")


def _rows(caller: Caller, query: str) -> Iterator[Group]:
    registered = map(admin.site.get_model_admin, admin.site._registry)
    lists = {each.url_of(): each for each in registered if isinstance(each, ReadOnlyAdmin)}
    for page in (page for entry in offered_to(caller) for page in entry.pages):
        if (listed := lists.get(page.link)) and listed.found_by:
            rows = find_rows(
                listed.model,
                caller,
                query,
                by=listed.found_by,
                called=listed.found_as,
                limit=MOST_OF_A_KIND + 1,
            )
            found = [Found(title, listed.url_of(listed.model(pk=key))) for key, title in rows]
            yield Group(page.title, found[:MOST_OF_A_KIND], len(found) > MOST_OF_A_KIND)
