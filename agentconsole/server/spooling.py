"""Keeps files out of memory, where Daphne would queue a whole upload or a whole download."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import IO, Any

from daphne import http_protocol
from daphne.server import Server

from core.asgi import Application, Receive, Scope, Send

_BLOCK_BYTES = 1 << 20


class SpoolingRequest(http_protocol.WebRequest):
    content: IO[bytes]
    spooled_body: IO[bytes] | None = None

    def process(self) -> Any:
        if self.content.seek(0, 2) > _BLOCK_BYTES:  # so Twisted has it in a temporary file
            self.spooled_body, self.content = self.content, BytesIO()
        (self.spooled_body or self.content).seek(0)
        return super().process()

    async def until_download_drains(self) -> None:
        is_download = self.responseHeaders.hasHeader(b"Content-Disposition")
        if is_download and self.channel and self.channel._waitingForTransport:
            drained = _Drained(asyncio.Event())
            self.registerProducer(drained, streaming=True)
            try:
                await drained.event.wait()
            finally:
                if self.channel:
                    self.unregisterProducer()


@dataclass(frozen=True, slots=True)
class _Drained:
    """A Twisted producer, which is told when a connection can take more."""

    event: asyncio.Event

    def pauseProducing(self) -> None:
        pass

    def resumeProducing(self) -> None:
        self.event.set()

    stopProducing = resumeProducing


class SpoolingServer(Server):
    def __init__(self, application: Application, **options: Any) -> None:
        super().__init__(partial(_feed, application), **options)

    def create_application(self, protocol: Any, scope: Scope) -> Any:
        if isinstance(protocol, SpoolingRequest):
            scope["spooled_body"] = protocol.spooled_body
        return super().create_application(protocol, scope)

    async def handle_reply(self, protocol: Any, message: Mapping[str, Any]) -> None:
        await super().handle_reply(protocol, message)
        if message.get("more_body"):
            await protocol.until_download_drains()


async def _feed(application: Application, scope: Scope, receive: Receive, send: Send) -> None:
    """Hands a spooled body over a block at a time. Daphne's own, now empty, marks its end."""
    if not (body := scope.pop("spooled_body", None)):
        return await application(scope, receive, send)

    async def receive_blocks() -> Mapping[str, Any]:
        if block := await asyncio.to_thread(body.read, _BLOCK_BYTES):
            return {"type": "http.request", "body": block, "more_body": True}
        return await receive()

    with body:
        await application(scope, receive_blocks, send)
