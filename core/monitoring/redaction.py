"""Takes secrets out of log lines, into which any library's error may have quoted one."""

import json
import re
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress

from django.conf import settings

HIDDEN = "[hidden]"
MIN_LENGTH = 8  # anything shorter would match ordinary words
MAX_REMEMBERED = 1000

# What follows the group is secret.
_SHAPES = [
    re.compile(shape)
    for shape in (
        r"(\bac_)[\w-]{40,}",
        r"(\b(?:Bearer|Basic) )[\w.~+/=-]{8,}",
        r"(://)[^/\s]+(?=@)",
        r"(/sign-in/(?:password/)?)[\w-]{20,}",
        r"([?&][\w.-]+=)[^&\s'\"]+",
    )
]

_lock = threading.RLock()  # a signal handler may log
_opened: OrderedDict[str, None] = OrderedDict()


def keep_out_of_logs(secret: str) -> None:
    with _lock:
        _opened[secret] = None
        _opened.move_to_end(secret)
        if len(_opened) > MAX_REMEMBERED:
            _opened.popitem(last=False)


def redact(text: str) -> str:
    with _lock:
        secrets = [*_opened, *settings.SECRETS_IN_SETTINGS]
    found = {part for secret in secrets for part in _parts(secret) if part in text}
    for part in sorted(found, key=len, reverse=True):
        if len(part) >= MIN_LENGTH:
            text = text.replace(part, HIDDEN)
    for shape in _SHAPES:
        text = shape.sub(rf"\1{HIDDEN}", text)
    return text


def _parts(secret: str) -> Iterator[str]:
    """Headers and OAuth tokens are sealed as one JSON object, and used one by one."""
    yield secret
    if secret.startswith("{"):
        with suppress(ValueError, RecursionError):
            yield from [value for value in json.loads(secret).values() if isinstance(value, str)]
