"""An MCP session, held open by a task of its own.

The SDK must be entered and left in one task, and it cancels that task when its transport fails.
Giving it one keeps a server's trouble away from the run.
"""

import asyncio
import importlib
import logging
from functools import cache

from providers.tools.binding import ServerBinding
from providers.tools.mounts import ServerUnavailable
from providers.tools.tool import Tool

logger = logging.getLogger(__name__)

LIST_SECONDS = 10
GOODBYE_SECONDS = 1


class McpMount:
    """Starts to connect at once. Whoever makes one must close it."""

    def __init__(self, binding: ServerBinding) -> None:
        self._server = binding.name
        self._settled = asyncio.Event()
        self._tools: list[Tool] | None = None
        self._cause = "The connection was closed."
        self._task = asyncio.create_task(self._hold(binding), name=f"mcp {binding.name}")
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

    async def _hold(self, binding: ServerBinding) -> None:
        await _load_sdk()
        from providers.tools.mcp.session import Session

        session = Session(binding)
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
    importlib.import_module("providers.tools.mcp.session")
