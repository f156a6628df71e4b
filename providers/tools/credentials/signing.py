"""Puts credentials on the requests that go to a server's own origin, and on no others."""

from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import httpx2

from core import outbound
from core.errors import AppError

if TYPE_CHECKING:
    from providers.tools.binding import ServerBinding
    from providers.tools.credentials.tokens import AccessTokens


@dataclass(frozen=True, slots=True)
class Credentials:
    """What one caller's requests carry, besides a saved token."""

    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    oauth: "AccessTokens | None" = None


def client_for(binding: "ServerBinding", *, max_bytes: int, timeout: float) -> httpx2.AsyncClient:
    return outbound.client(
        allow_private=True,  # only an admin enters a server's address
        auth=_Signer(binding),
        max_bytes=max_bytes,
        timeout=timeout,
    )


class _Signer(httpx2.Auth):
    def __init__(self, binding: "ServerBinding") -> None:
        self._address = binding.base_url or binding.url
        self._oauth = binding.credentials.oauth
        self._headers = dict(binding.credentials.headers)
        if binding.token:
            self._headers["Authorization"] = f"Bearer {binding.token}"

    async def async_auth_flow(
        self, request: httpx2.Request
    ) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        if outbound.origin_of(request.url) != outbound.origin_of(self._address):
            yield request
            return
        request.headers.update(self._headers)  # over any that a tool's arguments have set
        if not self._oauth:
            yield request
            return
        token = await _authorize(request, self._oauth)
        response = yield request
        if response.status_code == 401:  # so it did nothing, and may be asked again
            await response.aread()
            await _authorize(request, self._oauth, refused=token)
            response = yield request
        if response.status_code == 403:
            await self._oauth.heed_refusal(response)


async def _authorize(
    request: httpx2.Request, oauth: "AccessTokens", refused: str | None = None
) -> str:
    try:
        token = await oauth.current(refused)
    except AppError as error:  # as an error that those who use a client expect
        raise outbound.Refused(error.message) from None
    request.headers["Authorization"] = f"Bearer {token}"
    return token
