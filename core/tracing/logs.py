"""Copies the server's log to the courier."""

import logging
import traceback
from dataclasses import dataclass

from core.monitoring.redaction import redact
from core.tracing.spans import Place, current_span

_OURS = {"agentconsole", "evals", "agents", "knowledge", "providers", "core"}


@dataclass(frozen=True, slots=True)
class LogLine:
    logger: str
    level: str
    message: str
    bare_message: str  # for a backend that is sent no content
    at_ns: int
    place: Place | None
    error_type: str = ""
    error_message: str = ""  # it may quote what was said, so it counts as content
    stack: str = ""


def line_of(record: logging.LogRecord) -> LogLine:
    span, error = current_span(), record.exc_info and record.exc_info[1]
    return LogLine(
        record.name,
        record.levelname,
        *_messages(record),
        int(record.created * 1e9),
        span.below if span else None,
        type(error).__name__ if error else "",
        redact(str(error)) if error else "",
        "".join(traceback.format_tb(error.__traceback__)) if error else "",
    )


def _messages(record: logging.LogRecord) -> tuple[str, str]:
    """Our own hold no content. What a library fills into its message may."""
    if match := getattr(getattr(record, "request", None), "resolver_match", None):
        return (f"A request for /{match.route} failed",) * 2  # the path may be a sign-in link
    message = redact(record.getMessage())
    return message, message if record.name.partition(".")[0] in _OURS else str(record.msg)
