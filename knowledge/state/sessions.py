"""One call's connection as a namespace's login. It is never reused, so nothing set in it leaks."""

import asyncio
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from weakref import WeakValueDictionary

import psycopg
from psycopg.pq import ExecStatus, TransactionStatus

from core.database import database_visit
from core.loops import one_per_loop
from knowledge.state import keeper, values
from knowledge.state.installing import keeper_parameters
from knowledge.state.models import Namespace
from knowledge.state.relay import Relay
from knowledge.state.results import Identity, Result, SqlError

MAX_SECONDS = 25
MAX_KEPT_BYTES = 1 << 20
_SETTINGS = (
    "-c TimeZone=UTC -c DateStyle=ISO -c standard_conforming_strings=on -c jit=off "
    "-c client_min_messages=error -c max_parallel_workers_per_gather=0"
)
_ELEMENT_OF = {kind.array_oid: kind.oid for kind in psycopg.postgres.types if kind.name != "box"}

_places = one_per_loop(lambda: asyncio.Semaphore(8))
_queues = one_per_loop(WeakValueDictionary[str, asyncio.Semaphore])


class Session:
    """Reads a row at a time from libpq, since a cursor would hold a whole result in memory."""

    def __init__(self, connection: psycopg.AsyncConnection[Any]) -> None:
        self._wire = connection.pgconn
        self.relay = Relay(self._wire)
        self.room = MAX_KEPT_BYTES

    @property
    def is_busy(self) -> bool:
        return self._wire.transaction_status == TransactionStatus.ACTIVE

    @property
    def is_idle(self) -> bool:
        return self._wire.transaction_status == TransactionStatus.IDLE

    async def run(self, sql: str, rows: int = 1) -> Result:
        """One statement, to its end. Rows past `rows`, or past the room left, are dropped."""
        self._wire.send_query_params(sql.encode(errors="replace"), None)
        self._wire.set_single_row_mode()
        await self.relay.send()
        kept: list[list[Any]] = []
        more, last = False, None
        while part := await self.relay.receive():
            if part.status in (ExecStatus.COPY_IN, ExecStatus.COPY_OUT):
                raise SqlError("0A000", "COPY is not offered. Use INSERT or SELECT.")
            if part.status != ExecStatus.SINGLE_TUPLE:
                last = part
            elif not more:
                cells = [part.get_value(0, n) for n in range(part.nfields)]
                size = sum(len(cell or b"") for cell in cells)
                if not (more := len(kept) >= rows or size > self.room):
                    self.room -= size
                    kept.append([_load(cell, part.ftype(n)) for n, cell in enumerate(cells)])
        assert last
        if last.status == ExecStatus.FATAL_ERROR:
            raise SqlError.of(psycopg.errors.error_from_result(last))
        columns = [(last.fname(n) or b"").decode(errors="replace") for n in range(last.nfields)]
        return Result((last.command_status or b"").decode(), columns, kept, more)

    async def ask(self, sql: str) -> Any:
        """One value of our own, which no lack of room may drop."""
        room, self.room = self.room, MAX_KEPT_BYTES
        [[value]] = (await self.run(sql)).rows
        self.room = room
        return value


def _load(cell: bytes | None, oid: int) -> Any:
    return None if cell is None else values.load(cell.decode(errors="replace"), oid, _ELEMENT_OF)


@asynccontextmanager
async def session(namespace: Namespace, identity: Identity) -> AsyncIterator[Session]:
    """Whatever has not been committed when it ends is rolled back."""
    # A call that waits for its own namespace must not hold a place that another could use.
    queue = _queues().setdefault(namespace.key, asyncio.Semaphore(keeper.CONNECTIONS_PER_LOGIN))
    try:
        async with asyncio.timeout(MAX_SECONDS), queue, _places():
            connection = await _connect(namespace)
            opened, pid = Session(connection), connection.info.backend_pid
            try:
                await database_visit(keeper.record)(pid, namespace, identity)
                yield opened
            finally:
                busy = opened.is_busy
                opened.relay.close()
                if busy:  # a cancellation could be caught
                    await asyncio.shield(database_visit(keeper.end)(namespace, pid))
    except TimeoutError:
        raise SqlError("57014", f"Ended at the time limit of {MAX_SECONDS} seconds.") from None
    except ConnectionError as error:
        raise SqlError("08006", "The session was ended.") from error
    except psycopg.Error as error:
        raise SqlError.of(error) from error


@database_visit
def _parameters(namespace: Namespace) -> dict[str, Any]:
    keeper.require_on()
    return keeper_parameters() | {
        "user": keeper.login_of(namespace),
        "password": keeper.password_of(namespace),
        "client_encoding": "UTF8",
        "options": f"{_SETTINGS} -c search_path={keeper.schema_of(namespace)},agentconsole",
    }


async def _connect(namespace: Namespace) -> psycopg.AsyncConnection[Any]:
    parameters, provided = await _parameters(namespace), False
    while True:
        try:
            return await psycopg.AsyncConnection.connect(**parameters, autocommit=True)
        except psycopg.OperationalError as error:
            if "too many" in str(error):  # a refused connection has no SQLSTATE
                await asyncio.sleep(random.uniform(0.02, 0.2))
            elif provided:
                raise
            else:
                await database_visit(keeper.provide)(namespace)
                provided = True
