import logging
from base64 import b64encode
from types import SimpleNamespace

import pytest

from core.accounts.models import AuditEntry
from core.errors import Invalid
from core.tracing import otlp
from core.tracing.courier import courier, log_copier
from core.tracing.destinations import Destination
from core.tracing.models import Backend
from core.tracing.propagation import continuing, place_here
from core.tracing.spans import Content, Span, within
from tests.support.collector import values
from tests.support.console import errors_of, submit, words
from tests.support.mcp_server import serve
from tests.support.product import until

KEY = "backend-secret-5d2a"
BEARER = {"authorization": f"Bearer {KEY}"}
BASIC = {"authorization": f"Basic {b64encode(f'pk:{KEY}'.encode()).decode()}"}
KINDS = {
    "otlp": ("/v1/traces", BEARER),
    "phoenix": ("/v1/traces", BEARER),
    "langfuse": ("/api/public/otel/v1/traces", BASIC | {"x-langfuse-ingestion-version": "4"}),
    "langsmith": ("/otel/v1/traces", {"x-api-key": KEY, "langsmith-project": "desk"}),
    "braintrust": ("/otel/v1/traces", BEARER | {"x-bt-parent": "project_name:desk"}),
    "arize": ("/v1/traces", {"authorization": KEY, "arize-space-id": "space"}),
}


def add(admin, name, url, **fields):
    admin.api("POST", "/trace-backends", {"name": name, "kind": "otlp", "url": url, **fields})
    return f"/trace-backends/{name}"


def end_span(subject="a"):
    Span("invoke_agent", subject, place_here()).end()


def test_each_kind_is_sent_what_it_asks_for(admin, author, collector):
    for kind, (path, headers) in KINDS.items():
        fields = {"kind": kind, "public_key": "pk", "space_id": "space", "project": "desk"}
        route = add(admin, kind, collector.url, **fields)
        is_self_hosted = kind in ("otlp", "phoenix")
        assert admin.api("POST", f"{route}/test")["ok"] == is_self_hosted  # the others need a key
        admin.api("PUT", f"{route}/key", {"api_key": f" {KEY}\n"})
        assert admin.api("POST", f"{route}/test")["ok"]
        sent_to, sent, _ = collector.requests[-1]
        assert sent_to == path and headers.items() <= sent.items()
        span, reads_openinference = collector.spans()[-1], kind in ("phoenix", "arize")
        assert ("openinference.span.kind" in span.attributes) == reads_openinference
        assert (span.resource.get("openinference.project.name") == "desk") == reads_openinference
        assert ("langfuse.observation.type" in span.attributes) == (kind == "langfuse")
        row = admin.api("GET", route)
        assert (row["status"], row["configured"]) == ("working", True) and KEY not in str(row)
        assert row["has_datasets"] == (kind == "langfuse")

    assert author.listed("/trace-backends") == []
    author.refused(403, "POST", "/trace-backends", {"name": "x", "kind": "arize"})
    author.refused(404, "POST", f"{route}/test")
    assert "space_id" in admin.refused(400, "PATCH", route, {"space_id": ""})
    assert "OTLP" in admin.refused(400, "PATCH", route, {"send_logs": True})
    assert not admin.api("PATCH", route, {"url": f"{collector.url}/moved"})["configured"]
    logged = str(list(AuditEntry.objects.filter(kind="trace_backend").values_list("changes")))
    assert "moved" in logged and KEY not in logged and "tried_at" not in logged


def test_a_hanging_or_refusing_backend_holds_up_nothing(admin, collector):
    add(admin, "good", collector.url)
    with serve(bad := type(collector)(is_hanging=True)) as served:
        route = add(admin, "bad", served.url.removesuffix("/mcp"))
        for count in (1, 2):
            end_span()
            courier.flush(0.05)
            until(lambda: len(collector.requests) == count)  # noqa: B023
        assert len(bad.requests) == 1
        bad.status, bad.is_hanging = 401, False
        until(lambda: admin.api("GET", route)["status"] == "failing")
        page = f"/admin/tracing/backend/{Backend.objects.get(name='bad').id}/change/"
        assert "HTTP 401. Check the key." in words(admin.browser.get(page))
        bad.status = 200
        admin.api("PUT", f"{route}/key", {"api_key": KEY})
        end_span("after the edit")
        assert bad.spans()[-1].name == "invoke_agent after the edit"
        assert admin.api("GET", route)["status"] == "working"
        assert bad.requests[-1][1]["authorization"] == f"Bearer {KEY}"
        admin.api("PATCH", route, {"enabled": False})
        end_span("while off")
        assert collector.spans()[-1].name == "invoke_agent while off" != bad.spans()[-1].name


def test_logs_carry_their_span_and_no_exception_text(admin, collector):
    add(admin, "quiet", f"{collector.url}/quiet")
    add(admin, "logs", collector.url, send_logs=True)
    logger, span = logging.getLogger("agents.some"), Span("chat", "m", place_here())
    logger.addHandler(log_copier)
    with within(span):
        logger.error("Run %s failed", 7, exc_info=ValueError("what was said"))
    logger.removeHandler(log_copier)
    request = SimpleNamespace(resolver_match=SimpleNamespace(route="sign-in/<secret>"))
    for extra in ({}, {"request": request}):
        library = {"name": "library", "msg": "Bad: %s", "args": ("private",), "levelname": "ERROR"}
        log_copier.handle(logging.makeLogRecord(library | extra))
    record, *others = collector.logs()
    told = [other.body.string_value for other in others]
    assert told == ["Bad: %s", "A request for /sign-in/<secret> failed"]
    assert (record.body.string_value, record.severity_text) == ("Run 7 failed", "ERROR")
    assert (record.trace_id.hex(), record.span_id.hex()) == span.below
    assert values(record) == {"exception.type": "ValueError"}


def test_the_console(admin, author, collector):
    path = "/admin/tracing/backend/"
    fields = {"name": "p", "kind": "phoenix", "project": "desk", "enabled": "on"}
    assert "url" in errors_of(submit(admin, f"{path}add/", **fields))
    page = submit(admin, f"{path}add/", **fields, url=collector.url, api_key=KEY)
    assert "has no datasets" in words(page) and KEY not in page.text
    backend = Backend.objects.get()
    assert "took a test span" in words(submit(admin, f"{path}{backend.id}/test/"))
    assert "working" in words(admin.browser.get(path))
    assert author.browser.get(path).status_code == 403
    with pytest.raises(Invalid, match="no datasets"):
        backend.require_datasets()


@pytest.mark.parametrize("pasted", ["", "/", "/api/public/otel", "/api/public/otel/v1/traces/"])
def test_an_address_may_be_pasted_with_its_path(pasted):
    assert Backend(kind="langfuse", url=f"https://l.test/a{pasted}").address == "https://l.test/a"
    assert Backend(kind="langsmith", url="http://otel").address == "http://otel"


def test_only_a_valid_traceparent_is_continued():
    trace, parent = "ab" * 16, "cd" * 8
    for valid in (f"00-{trace}-{parent}-00", f"01-{trace}-{parent}-01-more"):
        with continuing(valid):
            assert place_here() == (trace, parent)
    for broken in (
        *(f"ff-{trace}-{parent}-01", f"00-{trace}-{parent}-01-more", f"00-{trace}-{'0' * 16}-01"),
        *(f"00-{'0' * 32}-{parent}-01", f"00-{trace}-{parent}", "", 7),
    ):
        with continuing(broken):
            assert place_here().parent_id == ""


def test_large_and_odd_content_is_split_and_sent():
    text = "\ud800" + "x" * 900_000
    spans = [Span("execute_tool", "t", place_here(), content=lambda: Content(text))] * 5
    sizes = [len(body) for body in otlp.bodies(Destination("traces", "", send_content=True), spans)]
    assert sum(sizes) > 4_500_000 and max(sizes) <= otlp.BATCH_BYTES
