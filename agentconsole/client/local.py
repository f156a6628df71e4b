"""Serves a command's requests in its own process, so that a home needs no token and no port."""

import asyncio
import threading
from collections.abc import Iterator, Mapping
from queue import SimpleQueue
from typing import Any

import httpx2

from core.accounts.authentication import LOCAL_CALLER
from core.accounts.caller import Caller


class LocalTransport(httpx2.BaseTransport):
    """httpx's own ASGI transport holds a response back until it is whole, so cannot stream."""

    def __init__(self, caller: Caller) -> None:
        # Not at the top, because it needs the master key and a remote command has none.
        from agentconsole.asgi import application

        self._application, self._caller = application, caller
        self._loop = asyncio.new_event_loop()
        self._closed = asyncio.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        scope = {
            "type": "http",
            "method": request.method,
            "path": request.url.path,
            "query_string": request.url.query,
            "headers": [(name.lower(), value) for name, value in request.headers.raw],
            LOCAL_CALLER: self._caller,
        }
        exchange = _Exchange(self._application, scope, request.read(), self._loop)
        try:
            start = exchange.next_message()
        except BaseException:
            exchange.close()
            raise
        return httpx2.Response(start["status"], headers=start["headers"], stream=exchange)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closed.set)
        self._thread.join()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._closed.wait())


class _Exchange(httpx2.SyncByteStream):
    def __init__(
        self, application: Any, scope: dict[str, Any], body: bytes, loop: asyncio.AbstractEventLoop
    ) -> None:
        self._loop, self._is_whole = loop, False
        self._inbox: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._inbox.put_nowait({"type": "http.request", "body": body})
        self._outbox: SimpleQueue[Mapping[str, Any] | None] = SimpleQueue()
        serving = application(scope, self._inbox.get, self._send)
        self._served = asyncio.run_coroutine_threadsafe(serving, loop)
        self._served.add_done_callback(lambda _: self._outbox.put(None))

    def next_message(self) -> Mapping[str, Any]:
        if (message := self._outbox.get()) is None:
            raise httpx2.ReadError("The response was cut short.")
        return message

    def __iter__(self) -> Iterator[bytes]:
        while not self._is_whole:
            message = self.next_message()
            self._is_whole = not message.get("more_body")
            yield message.get("body", b"")

    def close(self) -> None:
        """Waits for the application, so that a run which was left is stored as cancelled."""
        if not self._is_whole:
            self._loop.call_soon_threadsafe(self._inbox.put_nowait, {"type": "http.disconnect"})
        self._served.result()

    async def _send(self, message: Mapping[str, Any]) -> None:
        self._outbox.put(message)
