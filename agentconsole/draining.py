"""Lets the web server finish its work after SIGTERM, where Daphne would cancel all of it."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from django.conf import settings
from twisted.internet.defer import Deferred

from agentconsole.spooling import SpoolingRequest, SpoolingServer
from agents.runs.host import this_host
from core.asgi import Scope

_POLL_SECONDS = 0.05
_STORING_SECONDS = 5  # for interrupted runs to store what they had said
_SENDING_SECONDS = 0.5  # for last events to reach sockets and Redis


class DrainingServer(SpoolingServer):
    _is_draining = False

    def listen_success(self, port: Any) -> None:
        self._port = port

    def create_application(self, protocol: Any, scope: Scope) -> Any:
        if self._is_draining and isinstance(protocol, SpoolingRequest):
            protocol.channel.persistent = False  # or a proxy would go on using this connection
            protocol.setHeader(b"Connection", b"close")
        return super().create_application(protocol, scope)

    def kill_all_applications(self) -> Deferred[None]:
        """Twisted calls this as it begins to stop, and runs on until the result fires."""
        return Deferred.fromFuture(asyncio.ensure_future(self._drain()))

    async def _drain(self) -> None:
        host = this_host()
        self._is_draining = host.is_closed = True
        self._port.stopListening()

        def is_busy() -> bool:
            return host.is_busy or bool(self._unfinished(SpoolingRequest))

        if is_busy():
            await _wait_while(is_busy, settings.STOP_SECONDS)
            for run in host.runs.values():
                run.interrupt()
            await _wait_while(lambda: host.is_busy, _STORING_SECONDS)
            await asyncio.sleep(_SENDING_SECONDS)
        if left := self._unfinished(object):
            for task in left:
                task.cancel()
            await asyncio.wait(left, timeout=1)

    def _unfinished(self, kind: type) -> list[asyncio.Task[None]]:
        return [
            task
            for protocol, details in self.connections.items()
            if isinstance(protocol, kind)
            and (task := details.get("application_instance"))
            and not task.done()
        ]


async def _wait_while(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while condition() and time.monotonic() < deadline:  # noqa: ASYNC110
        await asyncio.sleep(_POLL_SECONDS)
