"""Spans as plain facts, cheap to make. Each backend's own form is written later, off the turn.

Only a run begins a trace. Anything else makes a span if there is a `current_span`, and not if not.
"""

import asyncio
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import Context, ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from core.errors import AppError

Attributes = dict[str, Any]  # one whose value is None is left out

_current: ContextVar["Span | None"] = ContextVar("span", default=None)
current_span = _current.get

# Of ended spans. The app adds its courier, so that the agent loop need not import Django.
takers: list[Callable[["Span"], None]] = []


class Place(NamedTuple):
    """Where in which trace something goes, in hexadecimal."""

    trace_id: str
    parent_id: str = ""  # empty at the top


@dataclass(frozen=True, slots=True)
class Content:
    """What was said, which only a backend that opted in is sent."""

    input: str = ""
    output: str = ""
    system: str = ""
    # These three have the shapes that the GenAI conventions give them.
    input_messages: Sequence[Attributes] = ()
    output_messages: Sequence[Attributes] = ()
    documents: Sequence[Attributes] = ()


def new_span_id() -> str:
    return secrets.token_hex(8)


@dataclass(slots=True)
class Span:
    operation: str  # the GenAI conventions' name for it
    subject: str
    place: Place
    attributes: Attributes = field(default_factory=dict)
    shared: Attributes = field(default_factory=dict)  # with every span below it
    content: Callable[[], Content] = Content
    id: str = field(default_factory=new_span_id)
    started_ns: int = field(default_factory=time.time_ns)
    ended_ns: int = 0
    error_code: str = ""
    error_message: str = ""  # it may quote what was said, so it counts as content

    @property
    def below(self) -> Place:
        return Place(self.place.trace_id, self.id)

    def child(self, operation: str, subject: str, attributes: Attributes) -> "Span":
        return Span(operation, subject, self.below, attributes, self.shared)

    def fail(self, code: str, message: str = "") -> None:
        self.error_code, self.error_message = code, message

    def end(self) -> None:
        self.ended_ns = time.time_ns()
        for take in takers:
            take(self)

    @contextmanager
    def timing(self) -> Iterator["Span"]:
        """Ends the span with the block, as a failure if that raises."""
        try:
            yield self
        except (asyncio.CancelledError, GeneratorExit):
            self.attributes["agentconsole.cancelled"] = True
            raise
        except AppError as error:
            self.fail(error.code, error.message)
            raise
        except Exception as error:
            self.fail(type(error).__name__)
            raise
        finally:
            self.end()


@contextmanager
def within(span: Span | None) -> Iterator[None]:
    """Makes it the current span. Never around a `yield`, which would leak it to the consumer."""
    token = _current.set(span)
    try:
        yield
    finally:
        _current.reset(token)


def context_of(span: Span | None) -> Context:
    """For a new task, which inherits nothing but this span."""
    context = Context()
    context.run(_current.set, span)
    return context
