"""Writes spans and log lines as OTLP, and posts them. It loads the SDK, so import it late."""

import gzip
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import httpx2
from google.protobuf.message import DecodeError
from opentelemetry.exporter.otlp.proto.common.log_encoder import encode_logs
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.logs import LogRecord, SeverityNumber
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.logs import ReadableLogRecord
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.sampling import Sampler
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import (
    NonRecordingSpan,
    SpanContext,
    SpanKind,
    Status,
    StatusCode,
    set_span_in_context,
)

from core import outbound
from core.text import storable
from core.tracing.destinations import Destination
from core.tracing.dialects import gen_ai
from core.tracing.logs import LogLine
from core.tracing.spans import Attributes, Content, Span

SERVICE = "agentconsole"
SCOPE = InstrumentationScope(SERVICE)
PROTOBUF = "application/x-protobuf"
POST_SECONDS = 10
BATCH_ITEMS = 256
BATCH_BYTES = 2 << 20

_SEVERITIES = {
    "WARNING": SeverityNumber.WARN,
    "ERROR": SeverityNumber.ERROR,
    "CRITICAL": SeverityNumber.FATAL,
}
_PASSING_STATUSES = (429, 502, 503, 504)
_HINTS = {401: "Check the key.", 403: "Check the key.", 404: "Check the address."}


class NotDelivered(Exception):
    """Its message holds no secret."""

    def __init__(self, message: str, *, retryable: bool = False) -> None:
        super().__init__(message)
        self.retryable = retryable


def bodies(destination: Destination, items: Sequence[Span | LogLine]) -> Iterator[bytes]:
    """Requests that hold whichever of `items` are for this destination."""
    records: list[Any]
    if destination.signal == "logs":
        records = [_log(destination, each) for each in items if isinstance(each, LogLine)]
    else:
        spans = [each for each in items if isinstance(each, Span)]
        records = [_span(destination, span) for span in spans if _is_sampled(destination, span)]
    encode = encode_logs if destination.signal == "logs" else encode_spans
    for start in range(0, len(records), BATCH_ITEMS):
        yield from _halved_to_fit(encode, records[start : start + BATCH_ITEMS])


async def post(destination: Destination, body: bytes) -> None:
    if destination.unusable:
        raise NotDelivered(destination.unusable)
    headers = {**dict(destination.headers), "Content-Type": PROTOBUF}
    if destination.gzip:
        body, headers["Content-Encoding"] = gzip.compress(body, 1), "gzip"
    try:
        async with outbound.client(allow_private=True, timeout=POST_SECONDS) as http:
            response = await http.post(
                destination.url, content=body, headers=headers, follow_redirects=False
            )
    except httpx2.HTTPError as error:
        raise NotDelivered(str(error), retryable=not isinstance(error, outbound.Refused)) from None
    except (httpx2.InvalidURL, UnicodeError):
        raise NotDelivered("The address or a header holds what cannot be sent.") from None
    _require_taken(response)


def _require_taken(response: httpx2.Response) -> None:
    """The backend's own words are never repeated, since they may quote the key."""
    status, media_type = response.status_code, response.headers.get("Content-Type", "")
    if not response.is_success:
        hint = "Enter its final address." if response.is_redirect else _HINTS.get(status, "")
        message = f"It answered HTTP {status}. {hint}".strip()
        raise NotDelivered(message, retryable=status in _PASSING_STATUSES)
    if media_type.startswith("text/html") and response.content.lstrip().startswith(b"<"):
        raise NotDelivered("It answered with a web page. Check the address.")
    try:  # the answer for logs has the same fields
        answer = ExportTraceServiceResponse.FromString(response.content)
    except DecodeError:  # some answer in JSON
        return
    if media_type.startswith(PROTOBUF) and (count := answer.partial_success.rejected_spans):
        raise NotDelivered(f"It rejected {count} of what it was sent.")


def _halved_to_fit(encode: Any, records: list[Any]) -> Iterator[bytes]:
    body = encode(records).SerializeToString()
    if len(body) <= BATCH_BYTES or len(records) == 1:
        yield body
        return
    middle = len(records) // 2
    yield from _halved_to_fit(encode, records[:middle])
    yield from _halved_to_fit(encode, records[middle:])


def _span(destination: Destination, span: Span) -> ReadableSpan:
    content = span.content() if destination.send_content else Content()
    besides = destination.dialect(span, content) if destination.dialect else {}
    trace_id, parent_id = span.place
    status = Status()
    if span.error_code:
        told = destination.send_content and storable(span.error_message)
        status = Status(StatusCode.ERROR, told or span.error_code)
    return ReadableSpan(
        f"{span.operation} {storable(span.subject)}".strip(),
        _context(trace_id, span.id),
        _context(trace_id, parent_id) if parent_id else None,
        _resource(destination.project),
        _cleaned(gen_ai(span, content) | besides),
        kind=SpanKind.CLIENT if span.operation in ("chat", "embeddings") else SpanKind.INTERNAL,
        status=status,
        start_time=span.started_ns,
        end_time=span.ended_ns,
        instrumentation_scope=SCOPE,
    )


def _log(destination: Destination, line: LogLine) -> ReadableLogRecord:
    attributes = {
        "exception.type": line.error_type or None,
        "exception.message": (destination.send_content and line.error_message) or None,
        "exception.stacktrace": line.stack or None,
    }
    record = LogRecord(
        timestamp=line.at_ns,
        context=line.place and set_span_in_context(NonRecordingSpan(_context(*line.place))),
        severity_text=line.level,
        severity_number=_SEVERITIES.get(line.level, SeverityNumber.INFO),
        body=storable(line.message if destination.send_content else line.bare_message),
        attributes=_cleaned(attributes),
    )
    return ReadableLogRecord(record, _resource(""), InstrumentationScope(line.logger))


def _cleaned(attributes: Attributes) -> Attributes:
    return {
        name: storable(value) if isinstance(value, str) else value
        for name, value in attributes.items()
        if value is not None
    }


def _context(trace_id: str, span_id: str) -> SpanContext:
    return SpanContext(int(trace_id, 16), int(span_id, 16), is_remote=False)


def _is_sampled(destination: Destination, span: Span) -> bool:
    """By its trace's id alone, so that every process keeps the same traces."""
    if destination.backend_id is not None:
        return True
    return _sampler().should_sample(None, int(span.place.trace_id, 16), "").decision.is_sampled()


@cache
def _sampler() -> Sampler:
    return TracerProvider(shutdown_on_exit=False).sampler  # as OTEL_TRACES_SAMPLER says


@cache
def _resource(project: str) -> Resource:
    given = Resource.create()
    is_named = not str(given.attributes["service.name"]).startswith("unknown_service")
    ours = {} if is_named else {"service.name": SERVICE}
    filed = {"openinference.project.name": project} if project else {}
    return given.merge(Resource(ours | filed))
