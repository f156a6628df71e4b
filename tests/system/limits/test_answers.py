"""Too much from another machine."""

import json
from typing import Annotated
from uuid import uuid4

import pytest
from pydantic import Field

from tests.support import openapi
from tests.support.excess import (
    MIB,
    aliases,
    many,
    merges,
    nested,
)
from tests.support.mcp_server import serve
from tests.system.limits.sending import MARKS, assert_refused, cases, send, settled

pytestmark = MARKS

ENDLESS = pytest.mark.parametrize("page", ["gzip", "endless"])


@ENDLESS
def test_a_document_from_an_address(capped, flood, page):
    made = capped.api("POST", "/documents", {"url": f"{flood.url}/{page}", "scope": "/fetched"})
    document = settled(capped, f"/documents/{made['id']}")
    assert document["status"] == "failed" and "209,715,200 bytes" in document["error"]["message"]


@ENDLESS
def test_the_answer_to_a_workflow_step(capped, flood, page):
    capped.api("PUT", "/workflows/fetch", {"steps": [{"id": "a", "http": f"{flood.url}/{page}"}]})
    started = capped.api("POST", "/workflows/fetch/runs", {"input": {}})
    run = settled(capped, f"/workflow-runs/{started['id']}")
    assert run["status"] == "failed" and "16,777,216 bytes" in run["error"]["message"]


def test_a_step_takes_more_json_than_a_request_may_hold(capped, flood):
    flood.pages["large"] = json.dumps({"text": "a" * 10 * MIB})
    capped.api("PUT", "/workflows/fetch", {"steps": [{"id": "a", "http": f"{flood.url}/large"}]})
    started = capped.api("POST", "/workflows/fetch/runs", {"input": {}})
    assert settled(capped, f"/workflow-runs/{started['id']}")["status"] == "succeeded"


def test_the_answer_of_a_provider(capped):
    body = {"model": "desk", "messages": [{"role": "user", "content": "Hello."}]}
    answer = send(capped, "POST /v1/chat/completions", json.dumps(body))
    assert_refused(answer, 502, "134,217,728 bytes")


def add_server(product, kind, url):
    name = uuid4().hex
    product.api("POST", "/servers", {"name": name, "kind": kind, "url": url})
    return f"/servers/{name}"


@ENDLESS
@pytest.mark.parametrize(("kind", "limit"), [("mcp", "16,777,216"), ("openapi", "33,554,432")])
def test_the_listing_of_a_server(capped, flood, kind, limit, page):
    server = add_server(capped, kind, f"{flood.url}/{page}")
    assert_refused(capped.request("POST", f"{server}/sync"), 502, limit)


@pytest.mark.parametrize(
    ("make", "limit"),
    cases(
        aliases=(aliases, "5,000,000 values"),
        merges=(merges, "5,000,000 values"),
        deep_yaml=(lambda: "a: " + nested(300), "200 levels"),
        deep_json=(lambda: nested(100_000), "200 levels"),
        crowded=(lambda: many(nested(9), 1_500_000), "5,000,000 values"),
    ),
)
def test_an_openapi_document(capped, flood, make, limit):
    flood.pages["document"] = make()
    server = add_server(capped, "openapi", f"{flood.url}/document")
    assert_refused(capped.request("POST", f"{server}/sync"), 502, limit)


@ENDLESS
def test_the_result_of_a_tool(capped, flood, page):
    paths = {f"/{page}": {"get": {"operationId": "look"}}}
    flood.pages["document"] = json.dumps(openapi.document(paths))
    server = add_server(capped, "openapi", f"{flood.url}/document")
    result = capped.api("POST", f"{server}/try", {"tool": "look", "arguments": {}})
    assert "16 MiB" in result["content"]


def test_a_pattern_in_the_schema_of_a_tool(capped):
    from mcp.server import MCPServer

    tools = MCPServer("patterns", log_level="WARNING")

    @tools.tool()
    def look(word: Annotated[str, Field(pattern="^(a|aa)+$")]) -> str:
        return word

    with serve(tools.streamable_http_app()) as served:
        trial = {"tool": "look", "arguments": {"word": "a" * 60 + "!"}}
        result = capped.api("POST", f"{add_server(capped, 'mcp', served.url)}/try", trial)
    assert result["is_error"] and "1 second" in result["content"]
