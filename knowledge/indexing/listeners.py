"""How a higher floor hears that a version is ready."""

from collections.abc import Callable

from core.accounts.caller import Caller
from knowledge.models import Version

Listener = Callable[[Version, Caller | None], None]

_LISTENERS: list[Listener] = []


def when_ready(listener: Listener) -> Listener:
    """Registers `listener(version, uploader)`, which is called with the document locked.

    It runs in the transaction that makes the version serve, and in that of each later upload of
    the same file, which may have brought other labels.
    """
    _LISTENERS.append(listener)
    return listener


def announce(version: Version, uploader: Caller | None) -> None:
    for listener in _LISTENERS:
        listener(version, uploader)
