"""Asks for a document every time, and reads it only when it has changed."""

import asyncio
import hashlib
import logging
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import httpx2

from core.errors import Invalid
from providers.tools.mounts import DOCUMENT_REFUSED
from providers.tools.openapi.operation import Operation

logger = logging.getLogger(__name__)

MAX_DOCUMENT_BYTES = 32 * 2**20
MAX_REMEMBERED = 100
FETCH_SECONDS = 10

ACCEPT = "application/json, application/yaml, */*;q=0.8"


class _Version(NamedTuple):
    etag: str
    checksum: bytes
    reading: Future[list[Operation] | str]  # or why it cannot be read


# A process has several event loops, and they share each reading.
_readers = ThreadPoolExecutor(max_workers=2, thread_name_prefix="openapi")
_lock = threading.Lock()
_versions: dict[str, _Version] = {}  # by address, the most recently used last


async def fetch_operations(
    http: httpx2.AsyncClient, url: str
) -> tuple[list[Operation], httpx2.URL]:
    """With the address that the document came from in the end. Raises Invalid, with the cause."""
    known = _versions.get(url)
    # Not If-Modified-Since, which misses a change within the same second.
    headers = {"Accept": ACCEPT} | ({"If-None-Match": known.etag} if known and known.etag else {})
    try:
        async with asyncio.timeout(FETCH_SECONDS):
            response = await http.get(url, headers=headers)
    except TimeoutError:
        raise Invalid(f"It did not send its document within {FETCH_SECONDS} seconds.") from None
    except httpx2.RequestError as error:  # the outbound client's messages name no address
        raise Invalid(str(error)) from None
    if known and response.status_code == httpx2.codes.NOT_MODIFIED:
        version = known
    elif response.is_success:
        version = await asyncio.to_thread(_version_of, url, response)
    elif response.status_code in (401, 403):
        raise Invalid(DOCUMENT_REFUSED)
    else:
        raise Invalid(f"It answered with HTTP status {response.status_code}.")
    with _lock:
        _remember(url, version)
    # Shielded, since other runs may be waiting for the same reading.
    operations = await asyncio.shield(asyncio.wrap_future(version.reading))
    if isinstance(operations, str):
        raise Invalid(operations)
    return operations, response.url


def _version_of(url: str, response: httpx2.Response) -> _Version:
    checksum, etag = hashlib.sha256(response.content).digest(), response.headers.get("ETag", "")
    with _lock:
        known = _versions.get(url)
        is_same = known and known.checksum == checksum
        reading = known.reading if known and is_same else _readers.submit(_read, response.content)
        _remember(url, version := _Version(etag if etag.isascii() else "", checksum, reading))
    return version


def _remember(url: str, version: _Version) -> None:
    _versions.pop(url, None)
    _versions[url] = version
    if len(_versions) > MAX_REMEMBERED:
        del _versions[next(iter(_versions))]


def _read(source: bytes) -> list[Operation] | str:
    from providers.tools.openapi.catalogue import operations_in  # loads the YAML parser

    try:
        return operations_in(source)
    except Invalid as error:
        return error.message  # the exception would keep the whole document in memory
    except Exception:  # one server's document must not fail the run
        logger.exception("An OpenAPI document could not be read")
        return "Its document could not be read."
