"""Lets pages on listed origins call the API and the doors, with tokens and never with cookies."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from django.core.exceptions import ImproperlyConfigured

OPEN_PATHS = re.compile(r"/(api/v1|v1|ag-ui)/.*|/chat|/mcp/?")
EXPOSED_HEADERS = (
    *("X-Conversation-Id", "X-Run-Id", "X-Should-Retry", "Retry-After", "WWW-Authenticate"),
    *("Content-Disposition", "ETag", "Location", "Mcp-Session-Id"),
)

_ORIGIN = re.compile(r"(https?://([a-z0-9._-]+|\[[0-9a-f:]+\]))(:[0-9]{1,5})?/?")


def parse_origins(listed: Iterable[str]) -> list[str]:
    """As browsers write them: in lower case, with no slash and no default port."""
    origins = []
    for text in filter(None, map(str.strip, listed)):
        if "*" in text:
            raise ImproperlyConfigured(
                f"AGENTCONSOLE_CORS_ORIGINS takes no wildcard (“{text}”). List each origin."
            )
        if not (match := _ORIGIN.fullmatch(text.lower())):
            raise ImproperlyConfigured(
                f"AGENTCONSOLE_CORS_ORIGINS: “{text}” is not an origin, such as "
                "https://app.example.org. Put commas between origins."
            )
        site, _, port = match.groups("")
        is_default = port == (":443" if site.startswith("https:") else ":80")
        origins.append(site if is_default else site + port)
    return origins


def open_to(origins: Sequence[str], application: Any) -> Any:
    """Wraps an ASGI application for HTTP. The console's pages stay closed."""
    if not origins:
        return application
    from starlette.middleware.cors import CORSMiddleware

    opened = CORSMiddleware(
        application,
        allow_origins=origins,
        allow_methods=("GET", "POST", "PUT", "PATCH", "DELETE"),
        allow_headers=("*",),  # SDKs add their own
        allow_credentials=False,
        expose_headers=EXPOSED_HEADERS,
    )

    async def choose(scope: Any, receive: Any, send: Any) -> None:
        await (opened if OPEN_PATHS.fullmatch(scope["path"]) else application)(scope, receive, send)

    return choose
