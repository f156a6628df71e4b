"""Sends and checks webhooks, signed as https://www.standardwebhooks.com specifies."""

import base64
import hmac
import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import httpx2

from core import outbound
from core.errors import AppError, Invalid
from core.outbound.addresses import is_plainly_private

SECRET_PREFIX = "whsec_"
KEY_BYTES = range(24, 65)
MAX_URL_LENGTH = 2000
ANSWER_SECONDS = 15
TOLERANCE_SECONDS = 300  # how far from now the time in a signature may be
ATTEMPTS = 15  # with a job's pauses between them, about an hour


@dataclass(frozen=True, slots=True)
class Receiver:
    url: str = field(repr=False)
    secret: str = field(repr=False)
    allow_private: bool = False  # only if an admin entered the address


@dataclass(frozen=True, slots=True)
class Event:
    id: str  # the same in every attempt, so that a receiver can drop a repeat
    type: str
    happened_at: datetime
    data: dict[str, Any]


class Undelivered(AppError):
    """Its message names no address. A job that raises one tries again if that may help."""

    status = 502
    code = "webhook_undelivered"

    def __init__(self, cause: str, *, retryable: bool, retry_after_seconds: int = 0) -> None:
        super().__init__(f"The webhook was not delivered. {cause}")
        self.retryable, self.retry_after_seconds = retryable, retry_after_seconds


def check(receiver: Receiver, key: str) -> None:
    """Refuses, under `key`, what can never work. Where a name leads is checked at each sending."""
    try:
        outbound.origin_of(receiver.url)
    except ValueError as error:
        raise Invalid(str(error), field=f"{key}.url") from None
    if len(receiver.url) > MAX_URL_LENGTH:
        raise Invalid(f"This is longer than {MAX_URL_LENGTH} characters.", field=f"{key}.url")
    if not receiver.allow_private and is_plainly_private(httpx2.URL(receiver.url).host):
        raise Invalid(
            "The address is private, and only an admin may enter one.", field=f"{key}.url"
        )
    if len(_key_of(receiver.secret)) not in KEY_BYTES:
        form = f"Write {SECRET_PREFIX} and then 24 to 64 random bytes in base64"
        raise Invalid(f"{form}, as from `openssl rand -base64 32`.", field=f"{key}.secret")


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(os.urandom(32)).decode()


def is_signed(secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    id, stamp = headers.get("webhook-id"), headers.get("webhook-timestamp", "")
    if not (id and stamp.isdecimal() and len(stamp) < 12):
        return False
    expected = signature(secret, id, int(stamp), body).encode()
    offered = headers.get("webhook-signature", "").encode().split()
    is_recent = abs(time.time() - int(stamp)) <= TOLERANCE_SECONDS
    return is_recent and any(hmac.compare_digest(each, expected) for each in offered)


def signature(secret: str, id: str, timestamp: int, body: bytes) -> str:
    digest = hmac.digest(_key_of(secret), f"{id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


async def send(receiver: Receiver, event: Event) -> None:
    """One attempt. Anything but a 2xx answer is Undelivered."""
    payload = {"type": event.type, "timestamp": event.happened_at.isoformat(), "data": event.data}
    body, now = json.dumps(payload, separators=(",", ":")).encode(), int(time.time())
    headers = {
        "Content-Type": "application/json",
        "webhook-id": event.id,
        "webhook-timestamp": str(now),
        "webhook-signature": signature(receiver.secret, event.id, now, body),
    }
    http = outbound.client(
        allow_private=receiver.allow_private, headers=headers, timeout=ANSWER_SECONDS
    )
    try:
        async with (
            http,
            http.stream("POST", receiver.url, content=body, follow_redirects=False) as answer,
        ):
            status, wait = answer.status_code, answer.headers.get("Retry-After", "")
    except httpx2.TransportError as error:
        raise Undelivered(str(error), retryable=not isinstance(error, outbound.Refused)) from error
    if not 200 <= status < 300:
        raise Undelivered(
            f"The receiver answered with HTTP status {status}.",
            retryable=status != httpx2.codes.GONE,
            retry_after_seconds=int(wait) if wait.isdecimal() and len(wait) < 9 else 0,
        )


def _key_of(secret: str) -> bytes:
    """Empty unless the secret is well formed."""
    with suppress(ValueError):
        if secret.startswith(SECRET_PREFIX):
            return base64.b64decode(secret.removeprefix(SECRET_PREFIX), validate=True)
    return b""
