"""A request whose body is too large, or whose stream is not being read."""

import re
from typing import Any

from django.conf import settings

from agentconsole.server.bounds import drop_if_unread, refuse
from agentconsole.server.spooling import SpoolingRequest
from agents.chat.openai.responses import error_body
from agents.runs.events import Failure
from core import content_policy
from core.errors import TooLarge
from knowledge.originals import file_too_large
from knowledge.readers import MAX_FILE_BYTES

_FORM_BYTES = 1 << 20  # for the fields that come with a file


class BoundedRequest(SpoolingRequest):
    """Refuses a large body as it arrives. Daphne stores all of it before the application runs."""

    max_body_bytes: int
    _received_bytes = 0
    _refused = False
    _is_upload = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Twisted would parse each form, uploads included, in memory and on the event loop.
        super().__init__(*args, **kwargs, parsePOSTFormSubmission=False)

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        if self._announces_upload():
            self._is_upload, self.max_body_bytes = True, MAX_FILE_BYTES + _FORM_BYTES
        if length is not None and length > self.max_body_bytes:
            self.requestHeaders.removeHeader(b"Expect")  # or Twisted would invite the body
            self._refuse()

    def handleContentChunk(self, data: bytes) -> None:
        if self._refused:
            return
        self._received_bytes += len(data)
        if self._received_bytes > self.max_body_bytes:
            self._refuse()
        else:
            super().handleContentChunk(data)

    def requestReceived(self, command: bytes, path: bytes, version: bytes) -> None:
        if self._refused:
            self.channel.loseConnection()
            return
        if self.requestHeaders.hasHeader(b"Transfer-Encoding"):
            # The chunks are joined by now, and DRF takes a body with no length to be empty.
            self.requestHeaders.removeHeader(b"Transfer-Encoding")
            self.requestHeaders.setRawHeaders(b"Content-Length", [b"%d" % self._received_bytes])
        super().requestReceived(command, path, version)

    def handle_reply(self, message: dict[str, Any]) -> None:
        kind = self.responseHeaders.getRawHeaders(b"Content-Type", [b""])[0]
        if not (kind.startswith(b"text/event-stream") and drop_if_unread(self.transport)):
            super().handle_reply(message)

    def basic_error(self, status: int, status_text: bytes, body: str) -> None:
        """Daphne's own error pages pass through no middleware."""
        self.setHeader(content_policy.HEADER, content_policy.FOR_PAGES)
        super().basic_error(status, status_text, body)

    def _announces_upload(self) -> bool:
        path = self.channel._path.partition(b"?")[0].decode("latin-1")
        return (
            self.channel._command == b"POST"
            and (self.getHeader(b"Content-Type") or b"").lower().startswith(b"multipart/form-data")
            and any(re.fullmatch(route, path) for route in settings.UPLOAD_ROUTES)
        )

    def _refuse(self) -> None:
        self._refused = True
        error = TooLarge(f"The request body is over the limit of {self.max_body_bytes:,} bytes.")
        answer = {"error": (file_too_large() if self._is_upload else error).as_json()}
        # A request learns its own path only once it is whole.
        if self.channel._path.startswith(b"/v1/"):
            answer = error_body(Failure(error.code, error.message, error.status))
        refuse(self.transport, b"413 Content Too Large", answer)
