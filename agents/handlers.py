"""The Python handlers that installed packages offer as chained actions and workflow steps."""

import inspect
import logging
from collections.abc import Callable
from functools import cache
from importlib.metadata import entry_points
from typing import Any, TypeVar

from asgiref.sync import async_to_sync
from django.core.exceptions import ImproperlyConfigured

from core.errors import AppError

logger = logging.getLogger(__name__)

ENTRY_POINT_GROUP = "agentconsole.handlers"

Handler = Callable[[dict[str, Any]], object]
H = TypeVar("H", bound=Handler)

_HANDLERS: dict[str, Handler] = {}


class TryAgain(Exception):
    """A handler raises this when it has done nothing, and a later call may work."""


class HandlerFailed(AppError):
    """Its `__cause__` is what the handler raised."""


def handler(name: str) -> Callable[[H], H]:
    """Offers `function(event)` to every author as the chained action or step of this name."""

    def register(function: H) -> H:
        if _HANDLERS.setdefault(name, function) is not function:
            raise ImproperlyConfigured(f"Two handlers are named “{name}”.")
        return function

    return register


def installed_handlers() -> dict[str, Handler]:
    _load_packages()
    return _HANDLERS


def call_handler(handler: Handler, event: dict[str, Any]) -> object:
    call = async_to_sync(handler) if inspect.iscoroutinefunction(handler) else handler
    try:
        return call(event)
    except (ValueError, TryAgain) as error:
        raise HandlerFailed(str(error) or "The handler refused it.") from error
    except Exception as error:
        logger.exception("The handler of run %s failed", event["run"])
        # Only its type, since the text of an unforeseen error may hold a secret.
        said = f"The handler raised {type(error).__name__}. The worker's log has the details."
        raise HandlerFailed(said) from error


@cache
def _load_packages() -> None:
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry.load()
        except Exception:  # one package's fault must not take the others' handlers away
            logger.exception("The handlers in %s could not be loaded", entry.value)
