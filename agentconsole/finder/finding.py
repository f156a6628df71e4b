from collections.abc import Iterator
from dataclasses import dataclass

from django.contrib import admin

from agentconsole.console.navigation import offered_to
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
    groups = [Group("Pages", list(_pages(caller, query))), *_rows(caller, query)]
    return [group for group in groups if group.found]


def _pages(caller: Caller, query: str) -> Iterator[Found]:
    for entry in offered_to(caller):
        for page in entry.pages:
            title = page.title if page.title == entry.title else f"{entry.title} / {page.title}"
            if all(word in title.lower() for word in query.lower().split()):
                yield Found(title, page.link)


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
