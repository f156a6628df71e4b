"""For routes that stream, and so stand ahead of Django, whose handler holds a thread for each.

They skip Django's middleware, so this makes its checks: host, size, and who is calling.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, MutableMapping
from contextlib import asynccontextmanager
from io import BytesIO
from typing import Any

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIRequest

from core.accounts.authentication import authenticate
from core.accounts.caller import Caller
from core.api.parsers import body_too_large
from core.database import database_visit
from core.errors import Invalid

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]
Application = Callable[..., Awaitable[None]]

KEEP_ALIVE_SECONDS = 15

_authenticate = database_visit(authenticate)


class ClientLeft(Exception):
    pass


class Exchange:
    """One request and its response."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.request = ASGIRequest(scope, BytesIO())
        self.headers: dict[str, str] = {}
        self.is_streaming = False
        self._receive, self._send = receive, send

    async def caller(self) -> Caller:
        try:
            self.request.get_host()
        except DisallowedHost:
            raise Invalid("This host name is not served here. Set AGENTCONSOLE_URL.") from None
        return await _authenticate(self.request)

    async def body(self) -> bytes:
        body = bytearray()
        while True:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise ClientLeft
            body += message.get("body", b"")
            if len(body) > settings.MAX_BODY_BYTES:
                raise body_too_large()
            if not message.get("more_body"):
                return bytes(body)

    def when_client_leaves(self, react: Callable[[], object]) -> asyncio.Task[None]:
        """Cancel the task once the response is complete."""

        async def watch() -> None:
            while (await self._receive())["type"] != "http.disconnect":
                pass
            react()

        return asyncio.create_task(watch())

    async def respond(self, status: int, body: Any) -> None:
        content = json.dumps(body).encode()
        self.headers |= {"Content-Type": "application/json", "Content-Length": str(len(content))}
        await self._start(status)
        await self._send({"type": "http.response.body", "body": content})

    async def stream(self, text: str, *, last: bool = False) -> None:
        """Writes to an event stream, which the first write opens."""
        if not self.is_streaming:
            self.is_streaming = True
            self.headers |= {
                "Content-Type": "text/event-stream; charset=utf-8",
                "X-Accel-Buffering": "no",
            }
            await self._start(200)
        await self._send(
            {"type": "http.response.body", "body": text.encode(), "more_body": not last}
        )

    @asynccontextmanager
    async def keeping_alive(self) -> AsyncIterator[None]:
        """Writes a comment now and then, so that proxies leave a silent stream open."""

        async def beat() -> None:
            while True:
                await asyncio.sleep(KEEP_ALIVE_SECONDS)
                await self.stream(": keep-alive\n\n")

        task = asyncio.create_task(beat())
        try:
            yield
        finally:
            task.cancel()

    async def _start(self, status: int) -> None:
        headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", **self.headers}
        encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
        await self._send({"type": "http.response.start", "status": status, "headers": encoded})
