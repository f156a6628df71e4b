"""An MCP session, held open by a task of its own.

The SDK must be entered and left in one task, and it cancels that task when its transport fails.
Giving it one keeps a server's trouble away from the run.
"""

import asyncio
import importlib
import logging
from functools import cache

from core.errors import AppError
from providers.tools.tool import Tool

logger = logging.getLogger(__name__)

LIST_SECONDS = 10
GOODBYE_SECONDS = 1


class ServerUnavailable(AppError):
    """Members read this, so the cause holds no address, no token and no words of the server's."""

    status = 502
    code = "server_unavailable"

    def __init__(self, server: str, cause: str) -> None:
        super().__init__(f"The server “{server}” is unavailable. {cause}")


class Mount:
    """Starts to connect at once. Whoever makes one must close it."""

    def __init__(self, server: str, url: str, token: str | None, cites: bool = False) -> None:
        self._server, self._cites = server, cites
        self._settled = asyncio.Event()
        self._tools: list[Tool] | None = None
        self._cause = "The connection was closed."
        self._task = asyncio.create_task(self._hold(url, token), name=f"mcp {server}")
        self._task.add_done_callback(lambda _: self._settled.set())

    async def tools(self) -> list[Tool]:
        await self._settled.wait()
        if self._tools is None:
            raise ServerUnavailable(self._server, self._cause)
        return self._tools

    def close(self) -> asyncio.Future[None]:
        """Takes effect even if it is not awaited to the end."""
        self._hang_up()
        return asyncio.ensure_future(self._ended())

    async def _ended(self) -> None:
        await asyncio.wait([self._task])

    def _hang_up(self) -> None:
        # The first cancellation makes the SDK end its session politely; the second cuts that short.
        if self._task.cancel():
            impatience = self._task.get_loop().call_later(GOODBYE_SECONDS, self._hang_up)
            self._task.add_done_callback(lambda _: impatience.cancel())

    def _give_up(self) -> None:
        self._cause = f"It did not list its tools within {LIST_SECONDS} seconds."
        self._settled.set()
        self._hang_up()

    async def _hold(self, url: str, token: str | None) -> None:
        await _load_sdk()
        from providers.tools.mcp_session import Session

        session = Session(self._server, url, token, self._cites)
        patience = self._task.get_loop().call_later(LIST_SECONDS, self._give_up)
        try:
            async with session.connected():
                self._tools = await session.list_tools()
                patience.cancel()
                self._settled.set()
                await asyncio.Future()  # until it is cancelled
        except Exception as error:
            logger.info("The session with the server %r failed", self._server, exc_info=True)
            self._cause = session.explain(error)
        finally:
            patience.cancel()


async def _load_sdk() -> None:
    """The import takes over a second, so it waits for first use and stays off the event loop."""
    if not _import_sdk.cache_info().currsize:
        await asyncio.to_thread(_import_sdk)


@cache
def _import_sdk() -> None:
    importlib.import_module("providers.tools.mcp_session")
