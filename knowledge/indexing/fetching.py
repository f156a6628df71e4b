"""Downloads a document that was added by URL."""

import mimetypes
from email.message import EmailMessage
from pathlib import PurePosixPath
from typing import IO

import httpx2

from core import outbound
from core.errors import AppError
from knowledge.names import fitted_name
from knowledge.readers import MAX_FILE_BYTES

FETCH_SECONDS = 300
MAX_REDIRECTS = 5

# Servers say these of any file that they do not know, so its name tells more.
_VAGUE_TYPES = ("text/plain", "application/octet-stream", "application/zip")
_SUFFIXES = {  # Python knows these only where the system has a list of types
    "application/xhtml+xml": ".html",
    "text/markdown": ".md",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": ".pptx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
}


class NotFetched(AppError):
    code = "not_fetched"

    def __init__(self, reason: str, *, retryable: bool) -> None:
        super().__init__(f"The address could not be fetched. {reason}")
        self.retryable = retryable


async def fetch(url: str, into: IO[bytes], *, allow_private: bool) -> str:
    """Returns a file name whose suffix tells the type."""
    entered = outbound.origin_of(url)
    try:
        # Each hop is a request of its own, since no credential is sent and origins may change.
        for _ in range(MAX_REDIRECTS + 1):
            is_trusted = allow_private and outbound.origin_of(url) == entered
            async with (
                outbound.client(
                    allow_private=is_trusted, max_bytes=MAX_FILE_BYTES, timeout=FETCH_SECONDS
                ) as client,
                client.stream("GET", url, follow_redirects=False) as response,
            ):
                if response.next_request is None:
                    return await _save(response, into)
                url = str(response.next_request.url)
    except (outbound.Refused, httpx2.InvalidURL, ValueError) as error:
        raise NotFetched(str(error), retryable=False) from error
    except httpx2.HTTPError as error:
        raise NotFetched(str(error), retryable=True) from error
    raise NotFetched(f"It redirects more than {MAX_REDIRECTS} times.", retryable=False)


async def _save(response: httpx2.Response, into: IO[bytes]) -> str:
    if not response.is_success:
        passing = response.status_code in (408, 429) or response.is_server_error
        raise NotFetched(f"The server answered {response.status_code}.", retryable=passing)
    async for block in response.aiter_bytes():
        into.write(block)
    return _file_name(response)


def _file_name(response: httpx2.Response) -> str:
    headers = EmailMessage()
    for header in ("Content-Type", "Content-Disposition"):
        headers[header] = response.headers.get(header, "")
    name = PurePosixPath(headers.get_filename() or response.url.path).name or "index"
    media_type, suffix = headers.get_content_type(), PurePosixPath(name).suffix.lower()
    if not (suffix and media_type in _VAGUE_TYPES):
        declared = _SUFFIXES.get(media_type) or mimetypes.guess_extension(media_type) or suffix
        name += "" if declared == suffix else declared
    return fitted_name(name)
