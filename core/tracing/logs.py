"""Copies the server's log to the courier."""

import logging
import traceback
from dataclasses import dataclass

from core.tracing.spans import Place, current_span


@dataclass(frozen=True, slots=True)
class LogLine:
    logger: str
    level: str
    message: str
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
        record.getMessage(),
        int(record.created * 1e9),
        span.below if span else None,
        type(error).__name__ if error else "",
        str(error) if error else "",
        "".join(traceback.format_tb(error.__traceback__)) if error else "",
    )
