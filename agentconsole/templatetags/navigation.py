"""Unfold loads every tag library while `core.console` is being imported, so this cannot use it."""

from typing import Any

from django import template
from django.utils.module_loading import import_string

from agentconsole.console.navigation import PAGES, SIDEBAR, Entry, Page, offered_to, page_at

register = template.Library()


@register.filter
def sidebar(request: Any) -> dict[str, list[Entry]]:
    return {name: offered_to(request.user.caller, group) for name, group in SIDEBAR.items()}


@register.filter
def holds(entry: Entry, path: str) -> bool:
    return page_at(path) in entry.pages


@register.filter
def tabs(request: Any) -> tuple[Page, ...]:
    """The pages beside this one. A row's own page has the trail instead."""
    for entry in offered_to(request.user.caller):
        if len(entry.pages) > 1 and PAGES.get(request.path) in entry.pages:
            return entry.pages
    return ()


@register.filter
def waiting_at(request: Any, link: str) -> int:
    counter = PAGES[link].counter
    return import_string(counter)(request) if counter else 0


@register.filter
def heading(part: dict[str, Any]) -> Any:
    """In the trail a list is called what its tab is, which need not be its model's name."""
    page = PAGES.get(str(part.get("link")))
    return page.title if page else part["title"]
