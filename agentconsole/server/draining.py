"""Lets the web server finish its work after SIGTERM, where Daphne would cancel all of it."""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import Any
from weakref import WeakSet

from daphne.ws_protocol import WebSocketProtocol
from django.conf import settings
from twisted.internet.defer import Deferred
from twisted.web.http import HTTPChannel

from agentconsole.server.listening import begin_no_more_handshakes, has_callers_waiting
from agentconsole.server.spooling import SpoolingRequest, SpoolingServer
from agents.runs.host import this_host
from core.asgi import Scope

STOPPING = 4503  # closes a socket, and tells its page that no unanswered turn was begun

_POLL_SECONDS = 0.05
_TRANSIT_SECONDS = 0.1  # for a handshake, or a request, that is on its way
_STORING_SECONDS = 5  # for interrupted runs to store what they had said
_SENDING_SECONDS = 0.5  # for last events to reach sockets and Redis
_CLOSING_SECONDS = 1


class DrainingServer(SpoolingServer):
    _is_draining = False

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._channels: WeakSet[HTTPChannel] = WeakSet()

    def listen_success(self, port: Any) -> None:
        self._port = port

    def protocol_connected(self, protocol: Any) -> None:
        super().protocol_connected(protocol)
        if isinstance(protocol, SpoolingRequest):
            self._channels.add(protocol.channel)

    def create_application(self, protocol: Any, scope: Scope) -> Any:
        if self._is_draining and isinstance(protocol, SpoolingRequest):
            protocol.channel.persistent = False  # or a proxy would go on using this connection
            protocol.setHeader(b"Connection", b"close")
        return super().create_application(protocol, scope)

    async def handle_reply(self, protocol: Any, message: Mapping[str, Any]) -> None:
        if isinstance(protocol, WebSocketProtocol) and protocol.state == protocol.STATE_CLOSING:
            return  # Autobahn would raise
        await super().handle_reply(protocol, message)

    def kill_all_applications(self) -> Deferred[None]:
        """Twisted calls this as it begins to stop, and runs on until the result fires."""
        return Deferred.fromFuture(asyncio.ensure_future(self._drain()))

    async def _drain(self) -> None:
        host = this_host()
        self._is_draining = host.is_stopping = True
        await self._stop_listening()
        had_work = self._is_busy()
        # What a proxy has sent here can go nowhere else, so it is taken while it may yet finish.
        await _wait_while(self._is_busy, settings.STOP_SECONDS / 2)
        host.is_closed = True
        if had_work:
            await _wait_while(self._is_busy, settings.STOP_SECONDS / 2)
            for run in host.runs.values():
                run.interrupt()
            await _wait_while(lambda: host.is_busy, _STORING_SECONDS)
            await asyncio.sleep(_SENDING_SECONDS)
        await self._close_sockets()
        if left := self._unfinished(object):
            for task in left:
                task.cancel()
            await asyncio.wait(left, timeout=_CLOSING_SECONDS)

    async def _stop_listening(self) -> None:
        listener = self._port.socket
        begin_no_more_handshakes(listener)
        await asyncio.sleep(_TRANSIT_SECONDS)
        await _wait_while(lambda: has_callers_waiting(listener), _CLOSING_SECONDS)
        self._port.stopListening()
        await asyncio.sleep(_TRANSIT_SECONDS)

    async def _close_sockets(self) -> None:
        def close_those_that_are_open() -> bool:
            sockets = self._connected(WebSocketProtocol)
            for socket in sockets:
                if socket.state == socket.STATE_OPEN:
                    socket.serverClose(STOPPING)
            return bool(sockets)

        await _wait_while(close_those_that_are_open, _CLOSING_SECONDS)

    def _is_busy(self) -> bool:
        """A request counts from its first line until the last of its answer has left."""
        return (
            this_host().is_busy
            or bool(self._connected(SpoolingRequest) or self._unfinished(SpoolingRequest))
            or any(map(_has_more_to_send, self._channels))
        )

    def _connected(self, kind: type) -> list[Any]:
        return [
            protocol
            for protocol, details in self.connections.items()
            if isinstance(protocol, kind) and "disconnected" not in details
        ]

    def _unfinished(self, kind: type) -> list[asyncio.Task[None]]:
        return [
            task
            for protocol, details in self.connections.items()
            if isinstance(protocol, kind)
            and (task := details.get("application_instance"))
            and not task.done()
        ]


def _has_more_to_send(channel: Any) -> bool:
    transport = channel.transport
    return bool(transport.connected and (transport.dataBuffer or transport._tempDataLen))


async def _wait_while(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while condition() and time.monotonic() < deadline:  # noqa: ASYNC110
        await asyncio.sleep(_POLL_SECONDS)
