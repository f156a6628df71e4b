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
    try:
        async with (
            outbound.client(
                allow_private=allow_private, max_bytes=MAX_FILE_BYTES, timeout=FETCH_SECONDS
            ) as client,
            client.stream("GET", url) as response,
        ):
            if not response.is_success:
                status = response.status_code
                passing = status in (408, 429) or response.is_server_error
                raise NotFetched(f"The server answered {status}.", retryable=passing)
            async for block in response.aiter_bytes():
                into.write(block)
            return _file_name(response)
    except (outbound.Refused, httpx2.TooManyRedirects, httpx2.InvalidURL) as error:
        raise NotFetched(str(error), retryable=False) from error
    except httpx2.HTTPError as error:
        raise NotFetched(str(error), retryable=True) from error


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
