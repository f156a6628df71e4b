"""An MCP session, held open by a task of its own.

The SDK must be entered and left in one task, and it cancels that task when its transport fails.
Giving it one keeps a server's trouble away from the run.
"""

import asyncio
import importlib
import logging
from functools import cache

from providers.tools.binding import ServerBinding
from providers.tools.models import Transport
from providers.tools.mounts import ServerUnavailable
from providers.tools.tool import Tool

logger = logging.getLogger(__name__)

LIST_SECONDS = 10
GOODBYE_SECONDS = 1
# A command may have to fetch its package first, and is given the time to be stopped for certain.
COMMAND_LIST_SECONDS = 30
COMMAND_GOODBYE_SECONDS = 7


class McpMount:
    """Starts to connect at once. Whoever makes one must close it."""

    def __init__(self, binding: ServerBinding) -> None:
        self._server = binding.name
        is_command = binding.transport == Transport.STDIO
        self._list_seconds = COMMAND_LIST_SECONDS if is_command else LIST_SECONDS
        self._goodbye_seconds = COMMAND_GOODBYE_SECONDS if is_command else GOODBYE_SECONDS
        self._is_closing = False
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
        if not self._is_closing:
            self._is_closing = True
            self._cancel()

    def _cancel(self) -> None:
        # The first cancellation makes the SDK end its session politely; the second cuts that short.
        if self._task.cancel():
            impatience = self._task.get_loop().call_later(self._goodbye_seconds, self._cancel)
            self._task.add_done_callback(lambda _: impatience.cancel())

    def _give_up(self) -> None:
        self._cause = f"It did not list its tools within {self._list_seconds} seconds."
        self._settled.set()
        self._hang_up()

    async def _hold(self, binding: ServerBinding) -> None:
        await _load_sdk()
        from providers.tools.mcp.session import Session

        patience = self._task.get_loop().call_later(self._list_seconds, self._give_up)
        try:
            for is_older in (False, True):
                session = Session(binding, is_older)
                try:
                    async with session.connected():
                        self._tools = await session.list_tools()
                        patience.cancel()
                        self._settled.set()
                        await asyncio.Future()  # until it is cancelled
                except Exception as error:
                    logger.info("The session with %r failed", self._server, exc_info=True)
                    if not (is_older or self._is_closing):
                        self._cause = session.explain(error)
                    if self._tools is not None or self._is_closing or not session.may_be_older:
                        return
        finally:
            patience.cancel()


async def _load_sdk() -> None:
    """The import takes over a second, so it waits for first use and stays off the event loop."""
    if not _import_sdk.cache_info().currsize:
        await asyncio.to_thread(_import_sdk)


@cache
def _import_sdk() -> None:
    importlib.import_module("providers.tools.mcp.session")
