"""Every page and list that the product serves, read from its URL configuration."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.contrib.admindocs.views import simplify_regex
from django.urls import URLResolver, get_resolver

from bench.size.plan import NOT_TIMED

PART = re.compile(r"([\w-]+)/<(?:\w+:)?(\w+)>")  # what varies, and the segment before it


@dataclass(frozen=True)
class Route:
    address: str
    view: Any

    @property
    def shows_one_row(self) -> bool:
        return bool(getattr(self.view, "actions", {}).get("get") == "retrieve")


def every_route() -> list[Route]:
    """Those that answer a GET. Of two with one address, the first is the one that is served."""
    routes: dict[str, Route] = {}
    for route in _under(get_resolver(), ""):
        routes.setdefault(re.sub("<.*?>", "<>", route.address), route)
    return [route for route in routes.values() if _answers_get(route.view)]


def routes_to_time() -> list[Route]:
    left_out = re.compile("|".join(NOT_TIMED.values()), re.VERBOSE)
    return [r for r in every_route() if not (r.shows_one_row or left_out.fullmatch(r.address))]


def _under(resolver: URLResolver, prefix: str) -> Iterator[Route]:
    for entry in resolver.url_patterns:
        pattern = prefix + str(entry.pattern).removeprefix("^")
        if isinstance(entry, URLResolver):
            yield from _under(entry, pattern)
        else:
            yield Route(simplify_regex(pattern), entry.callback)


def _answers_get(view: Any) -> bool:
    if actions := getattr(view, "actions", None):
        return "get" in actions
    if view_class := getattr(view, "view_class", None):
        is_redirect = hasattr(view_class, "get_redirect_url")
        return hasattr(view_class, "get") and not is_redirect
    while view:
        held = inspect.getclosurevars(view).nonlocals
        # Those that `require_http_methods` or `row_view` was given.
        if listed := held.get("request_method_list") or held.get("methods"):
            return "GET" in listed
        view = getattr(view, "__wrapped__", None)
    return True
