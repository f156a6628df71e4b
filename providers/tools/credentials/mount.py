"""Mounts a server that uses OAuth, once there is a token to show it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from core.errors import AppError
from providers.calls import Note
from providers.messages import Json
from providers.tools.credentials.errors import AuthorizationFailed, NotConnected
from providers.tools.credentials.tokens import AccessTokens
from providers.tools.mounts import Mount, ServerUnavailable
from providers.tools.tool import CallContext, Output, Suspension, Tool

TOKEN_SECONDS = 10


class _UnavailableToCaller(ServerUnavailable):
    status, code = NotConnected.status, NotConnected.code

    def __init__(self, unmet: NotConnected) -> None:
        self.cause = unmet.message
        AppError.__init__(self, self.cause)


class OAuthMount:
    def __init__(self, server: str, oauth: AccessTokens, make: Callable[[], Mount]) -> None:
        self._server, self._oauth, self._make = server, oauth, make
        self._inner: Mount | None = None
        self._listing = asyncio.create_task(self._list())

    async def tools(self) -> list[Tool]:
        return await self._listing

    def close(self) -> Awaitable[None]:
        if not self._listing.cancel() and not self._listing.cancelled():
            self._listing.exception()  # or asyncio logs one that nobody waited for
        return self._inner.close() if self._inner else asyncio.sleep(0)

    async def _list(self) -> list[Tool]:
        try:
            async with asyncio.timeout(TOKEN_SECONDS):
                await self._oauth.current()
        except TimeoutError:
            cause = f"Its authorization server gave no token within {TOKEN_SECONDS} seconds."
            raise ServerUnavailable(self._server, cause) from None
        except NotConnected as error:
            raise _UnavailableToCaller(error) from None
        except AuthorizationFailed as error:
            raise ServerUnavailable(self._server, error.message) from None
        self._inner = self._make()
        try:
            return [self._watched(tool) for tool in await self._inner.tools()]
        except ServerUnavailable:
            if self._oauth.unmet:
                raise _UnavailableToCaller(self._oauth.unmet) from None
            raise

    def _watched(self, tool: Tool) -> Tool:
        """A grant can also end in the middle of a run."""

        async def run(arguments: Json, context: CallContext) -> Output | Suspension:
            outcome = await tool.run(arguments, context)
            if not (isinstance(outcome, Output) and (error := self._oauth.unmet)):
                return outcome
            return replace(outcome, notes=(*outcome.notes, Note(error.code, error.message)))

        return replace(tool, run=run)
