"""Stands between libpq and its socket, because libpq would gather a row of any size."""

import asyncio
import os
import socket
from contextlib import suppress

from psycopg.pq.abc import PGconn, PGresult

from knowledge.state.results import SqlError

MAX_ROW_BYTES = 4 << 20
_STEP = 4096  # libpq takes this much in one read, and a socket pair takes it in one write


class Relay:
    """libpq's descriptor becomes one end of a pair. Bytes pass unread, so TLS is unaffected."""

    def __init__(self, wire: PGconn) -> None:
        self._wire = wire
        self._server = socket.socket(fileno=os.dup(wire.socket))
        self._client, inner = socket.socketpair()
        with inner:
            for end in (self._server, self._client, inner):
                end.setblocking(False)
            os.dup2(inner.fileno(), wire.socket, inheritable=False)

    async def send(self) -> None:
        unsent = True
        while unsent:
            unsent = bool(self._wire.flush())
            with suppress(BlockingIOError):
                while data := self._client.recv(1 << 16):
                    await asyncio.get_running_loop().sock_sendall(self._server, data)

    async def receive(self) -> PGresult | None:
        received = 0
        while self._wire.is_busy():
            if received > MAX_ROW_BYTES:
                raise SqlError("54000", "A row is too large to return. Select less of it.")
            await asyncio.sleep(0)  # a read that need not wait lets nothing else run
            data = await asyncio.get_running_loop().sock_recv(self._server, _STEP)
            if not data:
                raise ConnectionResetError
            received += len(data)
            self._client.sendall(data)
            for _ in range(8):  # under TLS, each call reads at most one record
                self._wire.consume_input()
        return self._wire.get_result()

    def close(self) -> None:
        self._wire.finish()
        with self._server, self._client, suppress(OSError):
            self._server.send(self._client.recv(_STEP))  # libpq's goodbye
