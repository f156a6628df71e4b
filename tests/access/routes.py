"""Every way in that the product offers, read from the product itself.

A route is a verb and an address in which each part that varies is `{}`. What is chosen in the body,
such as a list's action or a socket's, follows a `#`.
"""

import inspect
import re
from typing import get_args

from django.contrib import admin
from django.contrib.admindocs.views import simplify_regex
from django.urls import URLResolver, get_resolver

from agentconsole import asgi
from agents.chat.browser.actions import Action

VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE")
SOCKET = "SOCKET"


def every_route():
    return {*_of_django(), *_of_lists(), *_of_doors(), *_of_sockets()}


def address_of(pattern):
    return re.sub(r"<[^>]+>|\(.*?\)", "{}", simplify_regex(pattern.replace("([^/]+)", "<part>")))


def _of_django(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        pattern = prefix + str(entry.pattern).removeprefix("^")
        if isinstance(entry, URLResolver):
            yield from _of_django(entry, pattern)
        else:
            yield from ((verb, address_of(pattern)) for verb in _verbs_of(entry.callback))


def _verbs_of(view):
    if actions := getattr(view, "actions", None):
        return [verb for verb in VERBS if verb.lower() in actions]
    if view_class := getattr(view, "view_class", None):
        offered = {name for name in view_class.http_method_names if hasattr(view_class, name)}
        return [verb for verb in VERBS if verb.lower() in offered]
    while view:
        held = inspect.getclosurevars(view).nonlocals
        # Those that `require_http_methods` or `row_view` was given.
        if listed := held.get("request_method_list") or held.get("methods"):
            return [verb for verb in VERBS if verb in listed]
        view = getattr(view, "__wrapped__", None)
    return ["GET", "POST"]  # all that a browser's links and forms can send


def _of_lists():
    for page in admin.site._registry.values():
        if page.actions is not None:
            for _, name, _ in page._get_base_actions():
                yield "POST", f"{page.url_of()}#{name}"


def _of_doors():
    from agents.chat.ag_ui import door as ag_ui
    from agents.chat.mcp import server as mcp
    from agents.chat.openai import door as openai

    behind = {
        "openai_door": openai.ROUTES,
        "ag_ui_door": ag_ui.ROUTES,
        "mcp_door": [("POST", f"/mcp#{method}") for method in mcp._server._request_handlers],
    }
    for name, reached in inspect.getclosurevars(asgi.http).globals.items():
        if inspect.iscoroutinefunction(reached):
            for verb, pattern in behind.get(name, [("DOOR", name)]):
                yield verb, address_of(pattern)


def _of_sockets():
    for entry in asgi.sockets:
        yield SOCKET, address_of(str(entry.pattern))
    for action in get_args(Action):
        (name,) = get_args(action.model_fields["action"].annotation)
        yield SOCKET, f"/chat/socket#{name}"
