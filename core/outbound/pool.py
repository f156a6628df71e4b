"""Connections: a pool for each event loop and policy, which lives as long as its loop."""

import asyncio
import errno
import socket
from collections.abc import AsyncGenerator
from typing import NamedTuple

import aiohttp

from core.outbound.addresses import is_public

# uvicorn and Node close an idle connection after 5 seconds. A request that is sent as they do
# is lost, and a POST cannot safely be sent again.
IDLE_SECONDS = 4


class PrivateAddress(OSError):
    """An OSError, so that aiohttp goes on to the host's next address."""


class _Pool(NamedTuple):
    session: aiohttp.ClientSession
    lifetime: AsyncGenerator[aiohttp.ClientSession, None]


# The policies never share a pool: a connection is checked when it opens, not when it is reused.
_pools: dict[tuple[asyncio.AbstractEventLoop, bool], _Pool] = {}


async def session_for(allow_private: bool) -> aiohttp.ClientSession:
    key = (asyncio.get_running_loop(), allow_private)
    if key not in _pools:
        lifetime = _lifetime(allow_private)
        _pools[key] = _Pool(await anext(lifetime), lifetime)
    return _pools[key].session


async def close_sessions() -> None:
    for allow_private in (True, False):
        if pool := _pools.get((asyncio.get_running_loop(), allow_private)):
            await pool.lifetime.aclose()


async def _lifetime(allow_private: bool) -> AsyncGenerator[aiohttp.ClientSession, None]:
    """A generator, because a loop closes those as it ends and offers no other such hook."""
    connector = aiohttp.TCPConnector(
        limit=0,
        keepalive_timeout=IDLE_SECONDS,
        socket_factory=None if allow_private else _public_socket,
    )
    async with aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        skip_auto_headers=["Content-Type"],
    ) as session:
        try:
            yield session
        finally:
            del _pools[asyncio.get_running_loop(), allow_private]


def _public_socket(target: aiohttp.AddrInfoType) -> socket.socket:
    """Sees the very address that is about to be dialled, so DNS cannot change it afterwards."""
    family, kind, protocol, _, address = target
    try:
        allowed = is_public(str(address[0]))
    except ValueError:  # a spelling such as 127.1, which aiohttp may hand over unresolved
        allowed = False
    if not allowed:
        raise PrivateAddress(errno.EACCES, "The address is not public")
    return socket.socket(family, kind, protocol)
