import json
from urllib.parse import parse_qsl

import pytest
from starlette.responses import RedirectResponse, Response

from agents.workflows.kinds import InDoubt, Passing, StepFailed
from agents.workflows.steps.http.exchange import require_success
from agents.workflows.steps.http.request import FORM, JSON, HttpRequest
from core.accounts.models import User
from core.errors import Invalid

ODD = 'a/b?c=1&d "é"\r\nX: {{run.n}}'
SCOPE = {"run": {"odd": ODD, "n": 7}}
URL = "https://api.example.com/"


def test_values_are_escaped_for_where_they_land():
    written = HttpRequest(
        url=URL + "parts/{{run.odd}}?kept=a%2Bb",
        query={"q": "{{run.odd}}", "n": ["{{run.n}}", True], "none": None},
        headers={"X-Note": "{{run.odd}}"},
    )
    request = written.filled({"text": "{{run.odd}}", "n": "{{run.n}}"}, SCOPE)
    assert (request.method, request.url.raw_path.count(b"/")) == ("POST", 2)
    assert request.url.params.multi_items() == [
        *[("kept", "a+b"), ("q", ODD), ("n", "7"), ("n", "true")]
    ]
    assert request.headers["X-Note"].isprintable()
    assert json.loads(request.content) == {"text": ODD, "n": 7}


@pytest.mark.parametrize(
    ("media_type", "body", "read", "expected"),
    [
        (JSON, '{"a": "x {{run.odd}}", "n": {{run.n}}}', json.loads, {"a": f"x {ODD}", "n": 7}),
        (JSON, "{{run.odd}}", json.loads, ODD),
        (FORM, {"a": "{{run.odd}}"}, parse_qsl, [("a", ODD)]),
        ("text/xml", "{{run.odd}}", str, ODD),
    ],
)
def test_a_body_follows_its_content_type(media_type, body, read, expected):
    written = HttpRequest(url=URL, headers={"content-type": media_type})
    written.check(body)
    assert read(written.filled(body, SCOPE).content.decode()) == expected


@pytest.mark.parametrize(
    ("keys", "body", "field"),
    [
        ({"headers": {"Host": "other.example.com"}}, None, "http.headers.Host"),
        ({"method": "get"}, {"a": 1}, "input"),
        ({"headers": {"Content-Type": FORM}}, "a={{run.odd}}", "input"),
        ({"url": "ftp://example.com/{{run.n}}"}, None, "http.url"),
        ({"url": "https://me:pass@example.com"}, None, "http.url"),
    ],
)
def test_what_cannot_be_sent_safely_is_refused(keys, body, field):
    written = HttpRequest(**{"url": URL} | keys)
    with pytest.raises(Invalid) as refusal:
        _ = written.written_origin, written.check(body)
    assert refusal.value.field == field


@pytest.mark.parametrize("url", ["{{run.u}}", "https://{{run.h}}/a", "https://a.example{{run.p}}"])
def test_an_origin_that_a_value_can_change_is_not_the_writers(url):
    assert HttpRequest(url=url).written_origin is None


@pytest.mark.parametrize(
    ("method", "status", "failure"),
    [
        *[("POST", 404, StepFailed), ("POST", 302, StepFailed), ("GET", 501, StepFailed)],
        *[("POST", 429, Passing), ("POST", 500, Passing), ("GET", 504, Passing)],
        ("POST", 504, InDoubt),
    ],
)
def test_a_status_is_final_passing_or_in_doubt(method, status, failure):
    with pytest.raises(StepFailed) as raised:
        require_success(method, {"status": status, "headers": {"retry-after": "9"}, "body": "No."})
    assert type(raised.value) is failure
    assert failure is not Passing or raised.value.retry_after_seconds == 9


def test_a_query_too_long_to_send_is_final():
    with pytest.raises(Invalid, match="not a valid address"):
        HttpRequest(url=URL, query={"q": "{{run}}"}).filled(None, {"run": "x" * 70_000})


def test_retries_send_one_key_and_a_write_in_doubt_is_not_repeated(admin, service, run_step):
    service.answers += [Response(status_code=503)]
    step = run_step(admin, {"n": 7}, http=f"{service.url}/orders", input={"n": "{{run.n}}"})
    assert (step["attempts"], step["result"]["body"]["body"]) == (2, '{"n": 7}')
    first, second = (each["headers"]["idempotency-key"] for each in service.received)
    assert first == second

    service.answers += [RedirectResponse("/elsewhere", 302)]
    step = run_step(admin, {"n": 7})
    assert (step["attempts"], step["error"]["code"]) == (1, "http_status")
    assert service.received[2]["headers"]["idempotency-key"] != first

    service.answers += [5]
    step = run_step(admin, http={"url": service.url, "method": "DELETE"}, timeout_seconds=0.8)
    assert (step["status"], step["attempts"], len(service.received)) == ("failed", 1, 4)


def test_only_an_origin_that_an_admin_wrote_may_be_private(admin, author, service, run_step):
    document = {"steps": [{"id": "a", "http": service.url}]}
    assert "only an admin" in author.refused(400, "PUT", "/workflows/one", document)
    for person in (author, admin):
        step = run_step(person, service.url, http="{{run}}")
        assert (step["attempts"], step["error"]["code"]) == (1, "http_refused")
    assert not service.received

    assert run_step(admin, http=service.url)["status"] == run_step(author)["status"] == "succeeded"
    User.objects.filter(id=admin.user.id).update(role="author")
    assert run_step(author)["error"]["code"] == "http_refused"
