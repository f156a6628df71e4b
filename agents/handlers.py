"""The Python handlers that installed packages offer as chained actions."""

import logging
from collections.abc import Callable
from functools import cache
from importlib.metadata import entry_points
from typing import Any, TypeVar

from django.core.exceptions import ImproperlyConfigured

logger = logging.getLogger(__name__)

ENTRY_POINT_GROUP = "agentconsole.handlers"

Handler = Callable[[dict[str, Any]], object]
H = TypeVar("H", bound=Handler)

_HANDLERS: dict[str, Handler] = {}


def handler(name: str) -> Callable[[H], H]:
    """Offers `function(event)` to every author as the chained action of this name."""

    def register(function: H) -> H:
        if _HANDLERS.setdefault(name, function) is not function:
            raise ImproperlyConfigured(f"Two handlers are named “{name}”.")
        return function

    return register


def installed_handlers() -> dict[str, Handler]:
    _load_packages()
    return _HANDLERS


@cache
def _load_packages() -> None:
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry.load()
        except Exception:  # one package's fault must not take the others' handlers away
            logger.exception("The handlers in %s could not be loaded", entry.value)
