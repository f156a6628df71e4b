"""Twisted's and Daphne's protocols, made to refuse too much and to say why."""

import json
from typing import Any

from daphne.server import twisted_loop
from daphne.ws_protocol import WebSocketProtocol
from twisted.web.http import HTTPChannel

from core.errors import TooLarge

MAX_WAITING_MESSAGES = 64
MAX_UNREAD_BYTES = 16 << 20
_DRAIN_SECONDS = 10


def refuse(transport: Any, status: bytes, answer: Any) -> None:
    """Answers a request that is still arriving. The caller throws the rest of it away."""
    body = json.dumps(answer).encode()
    transport.write(
        b"HTTP/1.1 %s\r\nContent-Type: application/json\r\n"
        b"Content-Length: %d\r\nConnection: close\r\n\r\n%s" % (status, len(body), body)
    )
    # Many clients read nothing until they have sent everything, and would see only a reset
    # if we hung up now.
    twisted_loop.call_later(_DRAIN_SECONDS, transport.abortConnection)


def drop_if_unread(transport: Any) -> bool:
    """For a stream, which has no end: Twisted would keep all that its client does not take."""
    unread = len(transport.dataBuffer) - transport.offset + transport._tempDataLen
    if is_dropped := unread > MAX_UNREAD_BYTES:
        transport.abortConnection()
    return bool(is_dropped)


class BoundedChannel(HTTPChannel):
    """Past its limits on a request's head, Twisted would hang up, or answer a bare 400."""

    def lineLengthExceeded(self, line: bytes) -> None:
        self._refuse_head()

    def _respondToBadRequestAndDisconnect(self) -> None:
        is_long = self._receivedHeaderSize > self.totalHeadersSize
        if is_long or self._receivedHeaderCount > self.maxHeaders:
            self._refuse_head()
        else:
            super()._respondToBadRequestAndDisconnect()

    def _refuse_head(self) -> None:
        vars(self).update(dataReceived=_discard, lineReceived=_discard, _buffer=b"")
        error = TooLarge(
            f"A request's address and headers may be {self.totalHeadersSize >> 10} KiB in all, "
            f"with {self.maxHeaders} headers."
        )
        refuse(self.transport, b"431 Request Header Fields Too Large", {"error": error.as_json()})


class BoundedSocket(WebSocketProtocol):
    """Daphne would queue messages without end, when they come faster than they are taken."""

    def onOpen(self) -> None:
        self.failByDrop = False  # so that a refusal comes with its code and reason
        super().onOpen()

    def onMessage(self, payload: bytes, is_binary: bool) -> None:
        if self.application_queue.qsize() < MAX_WAITING_MESSAGES:
            super().onMessage(payload, is_binary)
        else:
            reason = f"At most {MAX_WAITING_MESSAGES} messages may wait for an answer."
            self._fail_connection(self.CLOSE_STATUS_CODE_POLICY_VIOLATION, reason)

    def serverSend(self, content: str | bytes, binary: bool = False) -> None:
        if not drop_if_unread(self.transport):
            super().serverSend(content, binary)


def _discard(data: bytes) -> None:
    pass
