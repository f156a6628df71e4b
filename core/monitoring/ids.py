"""The request, job and run that the current code works for. Every log line names them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import Context, ContextVar
from types import MappingProxyType

_ids: ContextVar[Mapping[str, str]] = ContextVar("log ids", default=MappingProxyType({}))
current_ids = _ids.get


@contextmanager
def working_for(**ids: str) -> Iterator[None]:
    token = _ids.set({**current_ids(), **ids})
    try:
        yield
    finally:
        _ids.reset(token)


def with_ids(context: Context, **ids: str) -> Context:
    """Gives a new task's context these, and the current ones."""
    context.run(_ids.set, {**current_ids(), **ids})
    return context
