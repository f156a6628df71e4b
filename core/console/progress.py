"""Lets a page watch the request that it is waiting for. `console/progress.js` is the other half.

The page names its request with a random ticket, and asks after that. The stage is kept in Redis,
since the work's own transaction would hide a row, and any web server may be asked.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, QueryDict
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET
from redis import RedisError

from core.middleware import View
from core.progress import Stage, watched_by
from core.redis import blocking_redis

KEPT_SECONDS = 3600  # for a request whose process is killed
_PAGES = ("/admin/", "/account/", "/privacy/")
_TICKET = re.compile(r"[0-9a-z]{1,40}")


def watch_progress(respond: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not (ticket := _ticket_of(request)):
            return respond(request)
        request.GET = _without_ticket(request.GET)  # a view may refuse keys that it does not know
        board = _Board(_key(request, ticket))
        board.show(Stage("Working"))
        try:
            with watched_by(board.show):
                return respond(request)
        finally:
            board.clear()

    return middleware


def _sparing_the_cookie(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """The watched request may have just replaced the session, as a new password does.

    Django would answer the old cookie by deleting it, and the browser would delete the new one.
    """

    @wraps(view)
    def sparing(request: HttpRequest, ticket: str) -> HttpResponse:
        request.COOKIES.pop(settings.SESSION_COOKIE_NAME, None)
        return view(request, ticket)

    return sparing


@never_cache
@_sparing_the_cookie
@login_required
@require_GET
def stage_of(request: HttpRequest, ticket: str) -> HttpResponse:
    """`null` before the request arrives, once it is answered, and to anyone but its sender."""
    stage: Any = None
    with suppress(RedisError):
        stage = blocking_redis().get(_key(request, ticket))
    return HttpResponse(stage or "null", content_type="application/json")


class _Board:
    """Once Redis has failed it is left alone, so that the work waits for it only once."""

    def __init__(self, key: str) -> None:
        self._key, self._has_failed = key, False

    def show(self, stage: Stage) -> None:
        self._send("SET", self._key, json.dumps(asdict(stage)), "EX", KEPT_SECONDS)

    def clear(self) -> None:
        self._send("DEL", self._key)

    def _send(self, *command: str | int) -> None:
        try:
            if not self._has_failed:
                blocking_redis().execute_command(*command)
        except RedisError:
            self._has_failed = True


def _ticket_of(request: HttpRequest) -> str | None:
    """A stranger's body is not parsed for it."""
    if not (request.path.startswith(_PAGES) and request.user.is_authenticated):
        return None
    ticket = request.GET.get("progress") or request.POST.get("progress", "")
    return ticket if _TICKET.fullmatch(ticket) else None


def _without_ticket(query: QueryDict) -> Any:
    rest = query.copy()
    rest.pop("progress", None)
    return rest


def _key(request: HttpRequest, ticket: str) -> str:
    return f"agentconsole:progress:{request.user.pk}:{ticket}"


urlpatterns = [path("progress/<slug:ticket>", stage_of, name="progress")]
