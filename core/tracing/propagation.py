"""W3C `traceparent`: a trace that comes in with a request, and one that goes out with a call."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from core.tracing.spans import Place, current_span

TRACEPARENT = "traceparent"  # as an HTTP header, and as a key of MCP's `_meta`

# A version after 00 may add fields. Ids of all zeros are not valid.
_FORMAT = re.compile(
    r"(?!ff|00.{54})[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-[0-9a-f]{2}(?:-.*)?"
)

_incoming: ContextVar[Place | None] = ContextVar("incoming trace", default=None)


@contextmanager
def continuing(traceparent: object) -> Iterator[None]:
    """Runs that are opened within join this trace. Anything malformed is ignored."""
    match = _FORMAT.fullmatch(traceparent.strip()) if isinstance(traceparent, str) else None
    token = _incoming.set(Place(*match.groups()) if match else _incoming.get())
    try:
        yield
    finally:
        _incoming.reset(token)


def continuing_traces(application: Any) -> Any:
    """Wraps an ASGI application, so that every door continues its request's trace."""
    name = TRACEPARENT.encode()

    async def continued(scope: Any, receive: Any, send: Any) -> None:
        with continuing(dict(scope.get("headers", ())).get(name, b"").decode("latin-1")):
            await application(scope, receive, send)

    return continued


def place_here() -> Place:
    """Below the current span, or else in the request's trace, or else at the top of a new one."""
    if span := current_span():
        return span.below
    return _incoming.get() or Place(secrets.token_hex(16))


def outgoing() -> dict[str, str]:
    span = current_span()
    return {TRACEPARENT: f"00-{span.place.trace_id}-{span.id}-01"} if span else {}
