"""httpx2 clients, which the SDKs expect, over the guarded transport.

The transport is imported on first use: aiohttp is slow to load, and many processes never call out.
"""

from collections.abc import Mapping
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx2

CONNECT_SECONDS = 10
IDLE_SECONDS = 600  # a model may think for this long before its first word
MAX_REDIRECTS = 5

# A streamed reply wraps each token in a few hundred bytes, and may take many minutes.
STREAM_BYTES = 128 * 2**20
STREAM_SECONDS = 3600
STREAM_REST_SECONDS = 0.05


def client(
    *,
    allow_private: bool,
    headers: Mapping[str, str] | None = None,
    auth: httpx2.Auth | None = None,
    max_bytes: int = 16 * 2**20,
    timeout: float = 30,
    rest_seconds: float = 0,
) -> httpx2.AsyncClient:
    """A client that is cheap to make and to close, because it borrows the loop's connections.

    `allow_private` is only for an address that an admin entered. Each request has `timeout`
    seconds in all, and a response of at most `max_bytes` once it is decompressed. One that
    trickles is read every `rest_seconds`.
    """
    from core.outbound.transport import GuardedTransport

    return httpx2.AsyncClient(
        transport=GuardedTransport(allow_private, max_bytes, timeout, rest_seconds),
        headers=headers,
        auth=auth,
        timeout=httpx2.Timeout(IDLE_SECONDS, connect=CONNECT_SECONDS),
        follow_redirects=True,
        max_redirects=MAX_REDIRECTS,
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        trust_env=False,
    )


@cache
def shared_client(*, allow_private: bool) -> httpx2.AsyncClient:
    """The client for model SDKs. It serves every event loop, and nobody should close it."""
    return client(
        allow_private=allow_private,
        max_bytes=STREAM_BYTES,
        timeout=STREAM_SECONDS,
        rest_seconds=STREAM_REST_SECONDS,
    )


async def close() -> None:
    """Drops this loop's connections, those in use too. A loop that ends does so by itself."""
    from core.outbound.pool import close_sessions

    await close_sessions()
