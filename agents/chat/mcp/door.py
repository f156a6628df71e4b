"""The ASGI application behind /mcp. It checks who is calling, and the SDK speaks the protocol."""

import asyncio
from functools import cache
from importlib import import_module
from typing import Any

from django.conf import settings
from django.http import HttpRequest

from core.allowance import Excessive
from core.api.errors import as_app_error
from core.asgi import ClientLeft, Exchange, Receive, Scope, Send
from core.errors import AppError, Forbidden, Invalid
from core.parsing import parse_json

INVALID_REQUEST = -32600


def is_mcp(scope: Scope) -> bool:
    return scope["path"] in ("/mcp", "/mcp/")


async def mcp_door(scope: Scope, receive: Receive, send: Send) -> None:
    exchange = Exchange(scope, receive, send)
    try:
        caller = await exchange.caller()
        _check_origin(exchange.request)
        body = await exchange.body()
        parsed = _within_limits(body)
    except ClientLeft:
        return
    except Exception as exception:
        return await _refuse(exchange, as_app_error(exception))
    if not _load_sdk.cache_info().currsize:  # it takes over a second, so not on the event loop
        await asyncio.to_thread(_load_sdk)
    from agents.chat.mcp.server import serve

    await serve(caller, body, parsed, scope, receive, send)


def _within_limits(body: bytes) -> Any:
    try:
        return parse_json(body)
    except Excessive:
        raise
    except Invalid:
        return None  # the SDK words the refusal


def _check_origin(request: HttpRequest) -> None:
    """The host is known to be ours by now, so a page that came from it is ours too."""
    origin = request.headers.get("Origin")
    if origin is None or origin in (*settings.CSRF_TRUSTED_ORIGINS, *settings.CORS_ORIGINS):
        return
    if origin.partition("://")[2] != request.get_host():
        raise Forbidden("Pages from this origin may not call /mcp.", code="origin_refused")


async def _refuse(exchange: Exchange, error: AppError) -> None:
    if error.status == 401:
        exchange.headers["WWW-Authenticate"] = "Bearer"
    problem = {"code": INVALID_REQUEST, "message": error.message, "data": {"code": error.code}}
    await exchange.respond(error.status, {"jsonrpc": "2.0", "id": None, "error": problem})


@cache
def _load_sdk() -> None:
    import_module("agents.chat.mcp.server")
