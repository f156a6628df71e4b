"""An OTLP receiver on loopback, which decodes what it is sent."""

import asyncio
import gzip
import os
from dataclasses import dataclass, field

import pytest
from starlette.requests import Request
from starlette.responses import Response

from core.tracing.courier import courier
from tests.support.mcp_server import serve

PATIENCE_SECONDS = 30

for name in [name for name in os.environ if name.startswith("OTEL_")]:
    del os.environ[name]  # or the tests' runs would be sent to the shell's own collector


@dataclass
class Seen:
    name: str
    trace: str
    id: str
    parent: str
    error: str
    attributes: dict
    resource: dict


@dataclass
class Collector:
    url: str = ""
    status: int = 200
    is_hanging: bool = False
    requests: list = field(default_factory=list)  # (path, headers, body)

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        body, headers = await request.body(), dict(request.headers)
        assert headers["content-type"] == "application/x-protobuf"
        body = gzip.decompress(body) if headers.get("content-encoding") == "gzip" else body
        self.requests.append((scope["path"], headers, body))
        while self.is_hanging:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        await Response(status_code=self.status)(scope, receive, send)

    def bodies(self, ending):
        courier.flush(PATIENCE_SECONDS)
        return [body for path, _, body in self.requests if path.endswith(ending)]

    def spans(self, trace=None, at="/traces"):
        from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service

        return [
            Seen(
                *(span.name, span.trace_id.hex(), span.span_id.hex(), span.parent_span_id.hex()),
                *(span.status.message, values(span), values(group.resource)),
            )
            for body in self.bodies(at)
            for group in service.ExportTraceServiceRequest.FromString(body).resource_spans
            for scope in group.scope_spans
            for span in sorted(scope.spans, key=lambda span: span.start_time_unix_nano)
            if trace in (None, span.trace_id.hex())
        ]

    def logs(self):
        from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as service

        return [
            record
            for body in self.bodies("/v1/logs")
            for group in service.ExportLogsServiceRequest.FromString(body).resource_logs
            for scope in group.scope_logs
            for record in scope.log_records
        ]


def values(holder):
    def plain(value):
        inner = getattr(value, value.WhichOneof("value"))
        return [plain(each) for each in inner.values] if value.HasField("array_value") else inner

    return {pair.key: plain(pair.value) for pair in holder.attributes}


def outline(spans, below=""):
    """Each span's name, indented under its parent's. A span with no such parent is left out."""
    return [
        line
        for span in spans
        if span.parent == below
        for line in (span.name, *(f"  {line}" for line in outline(spans, span.id)))
    ]


@pytest.fixture
def collector(transactional_db):
    collector = Collector()
    with serve(collector) as served:
        collector.url = served.url.removesuffix("/mcp")
        yield collector
        collector.is_hanging = False
        courier.flush(PATIENCE_SECONDS)
