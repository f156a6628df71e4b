"""Gives each request an id, and counts and logs its answer."""

import logging
import re
import secrets
import time
from collections.abc import Mapping
from typing import Any

from django.urls import Resolver404, resolve

from agents.chat.ag_ui.routes import is_ag_ui
from agents.chat.mcp.door import is_mcp
from core.asgi import Application, Receive, Scope, Send
from core.monitoring.ids import working_for
from core.monitoring.meters import Counter, Histogram

logger = logging.getLogger(__name__)

REQUESTS = Counter("http_requests", "HTTP requests that were answered.", "door", "status")
RESPONSE_SECONDS = Histogram("http_response_seconds", "The wait for an answer to begin.", "door")

_HEADER = b"x-request-id"
_FIT_ID = re.compile(rb"[\w.-]{1,64}")
_DOORS = {"v1": "openai", "api": "rest", "healthz": "health", "readyz": "health"}


def observing(application: Application) -> Application:
    async def observed(scope: Scope, receive: Receive, send: Send) -> None:
        given = dict(scope["headers"]).get(_HEADER, b"")
        request_id = given if _FIT_ID.fullmatch(given) else secrets.token_hex(16).encode()
        began = time.monotonic()

        async def answer(message: Mapping[str, Any]) -> None:
            if message["type"] == "http.response.start":
                _report(scope, message["status"], time.monotonic() - began)
                headers = [*message.get("headers", ()), (_HEADER, request_id)]
                message = {**message, "headers": headers}
            await send(message)

        with working_for(request_id=request_id.decode()):
            await application(scope, receive, answer)

    return observed


def _report(scope: Scope, status: int, seconds: float) -> None:
    door = _door(scope)
    REQUESTS.add(door, str(status))
    RESPONSE_SECONDS.observe(door, seconds=seconds)
    if door != "health" and logger.isEnabledFor(logging.INFO):
        asked = {"method": scope["method"], "door": door, "route": _route(scope["path"])}
        fields = {**asked, "status": status, "duration_ms": round(1000 * seconds)}
        logger.info("Request answered", extra={"fields": fields})


def _door(scope: Scope) -> str:
    """One of a few, so that no client can make the series grow."""
    if is_ag_ui(scope):
        return "ag-ui"
    if is_mcp(scope):
        return "mcp"
    return _DOORS.get(scope["path"][1:].partition("/")[0], "pages")


def _route(path: str) -> str:
    """The pattern, since the path itself may be a sign-in link."""
    try:
        return "/" + resolve(path).route
    except Resolver404:
        return ""
