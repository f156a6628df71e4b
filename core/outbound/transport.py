"""Sends httpx2's requests with aiohttp, which costs far less for each streamed chunk."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import aiohttp
import httpx2
from yarl import URL

from core.loops import until_next_tick
from core.outbound.addresses import Refused, origin_of
from core.outbound.pool import PrivateAddress, session_for

# aiohttp has undone these, and httpx2 must not decompress again behind the size limit.
_WIRE_HEADERS = (b"content-encoding", b"content-length", b"transfer-encoding")
# A body that has trickled for this long will go on, and its end can wait a moment.
_TRICKLING_SECONDS = 0.2
_TRICKLE_BYTES = 16 * 1024  # in one read


@dataclass(frozen=True, slots=True)
class GuardedTransport(httpx2.AsyncBaseTransport):
    allow_private: bool
    max_bytes: int
    seconds: float
    rest_seconds: float = 0  # between reads of a body that trickles

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            origin = origin_of(request.url)
        except ValueError as error:
            raise Refused(str(error)) from None
        # A redirect inherits the extensions, whoever follows it: httpx2 or an SDK.
        first_origin, deadline = request.extensions.setdefault(
            "outbound", (origin, time.monotonic() + self.seconds)
        )
        if origin != first_origin:
            raise Refused(
                "The server redirected to another scheme, host or port. Enter its final address."
            )
        timeouts = request.extensions.get("timeout", {})
        session = await session_for(self.allow_private)
        with _httpx_errors():
            seconds_left = deadline - time.monotonic()
            if seconds_left <= 0:
                raise TimeoutError
            response = await session.request(
                request.method,
                URL(str(request.url), encoded=True).with_user(None),
                headers=request.headers.multi_items(),
                data=await request.aread() or None,
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(
                    total=seconds_left,
                    connect=timeouts.get("connect"),
                    sock_read=timeouts.get("read"),
                ),
            )
        return httpx2.Response(
            response.status,
            headers=[pair for pair in response.raw_headers if pair[0].lower() not in _WIRE_HEADERS],
            stream=_BoundedBody(response, self.max_bytes, self.rest_seconds),
        )


@dataclass(frozen=True, slots=True)
class _BoundedBody(httpx2.AsyncByteStream):
    response: aiohttp.ClientResponse
    max_bytes: int
    rest_seconds: float

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size, trickles_from = 0, None
        with _httpx_errors():
            while chunk := await self.response.content.readany():
                size += len(chunk)
                if size > self.max_bytes:
                    raise Refused(f"The response is larger than {self.max_bytes:,} bytes.")
                yield chunk
                trickles_from = trickles_from or time.monotonic() + _TRICKLING_SECONDS
                if len(chunk) < _TRICKLE_BYTES and time.monotonic() > trickles_from:
                    await self._rest()

    async def _rest(self) -> None:
        """Lets words gather in the kernel. Waking for each costs far more than reading it."""
        connection = self.response.connection  # None once the body has all arrived
        if self.rest_seconds and connection and (transport := connection.transport):
            transport.pause_reading()
            try:
                await asyncio.sleep(until_next_tick(self.rest_seconds))
            finally:
                transport.resume_reading()

    async def aclose(self) -> None:
        self.response.release()  # keeps the connection only if the body has all arrived


@contextmanager
def _httpx_errors() -> Iterator[None]:
    """Raises what the SDKs expect, in words that name no address and no header."""
    try:
        yield
    except aiohttp.ConnectionTimeoutError as error:
        raise httpx2.ConnectTimeout("The server did not accept a connection in time.") from error
    except TimeoutError as error:
        raise httpx2.ReadTimeout("The server did not answer in time.") from error
    except aiohttp.ClientConnectorDNSError as error:
        raise httpx2.ConnectError("The host name was not found.") from error
    except aiohttp.ClientConnectorCertificateError as error:
        raise httpx2.ConnectError("The server's TLS certificate is not trusted.") from error
    except aiohttp.ClientSSLError as error:
        raise httpx2.ConnectError("The TLS handshake failed.") from error
    except aiohttp.ClientConnectorError as error:
        if isinstance(error.os_error, PrivateAddress):
            raise Refused("The address is private, and only an admin may enter one.") from None
        cause = os.strerror(error.errno) if error.errno else "The connection failed"
        raise httpx2.ConnectError(f"{cause}.") from error
    except ValueError:  # its text may quote a header, and so a key
        raise Refused("The address or a header holds something that cannot be sent.") from None
    except aiohttp.ClientResponseError as error:
        raise httpx2.RemoteProtocolError("The server's answer is not valid HTTP.") from error
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
        raise httpx2.ReadError("The connection broke before the answer was complete.") from error
