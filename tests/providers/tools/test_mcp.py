"""MCP over streamable HTTP, against servers built on the official SDK."""

import asyncio
import base64
import io
import json
from contextlib import asynccontextmanager

import mcp_types as types
import pytest
from mcp.server import Server
from mcp.shared.exceptions import MCPError
from PIL import Image
from starlette.responses import JSONResponse, RedirectResponse, Response

from core.accounts.caller import Caller
from providers.budget import RunBudget
from providers.tools.invoke import MAX_RESULT_CHARS, invoke
from providers.tools.mcp import session as mcp_session
from providers.tools.mcp.results import as_output
from providers.tools.tool import CallContext, Output
from providers.tools.toolbox import ServerBinding, open_toolbox
from tests.support.mcp_server import serve, serve_tools
from tests.support.product import until

BASE64 = "QUJD" * 1000


def new_context():
    return CallContext(Caller(1, "ada", "member"), ("helper",), RunBudget(steps=25))


@asynccontextmanager
async def mounted(url, token=None, **settings):
    """Yields a function that calls one of the server's tools."""
    context = new_context()
    async with open_toolbox([ServerBinding("s", url, token, **settings)]) as toolbox:
        assert toolbox.notes == []
        yield lambda name, **values: invoke(
            toolbox.tools[f"s__{name}"], json.dumps(values), context
        )


async def listed(url):
    async with open_toolbox([ServerBinding("s", url)]) as toolbox:
        return list(toolbox.tools)


async def why_unavailable(url, token=None):
    async with open_toolbox([ServerBinding("s", url, token)]) as toolbox:
        [note] = toolbox.notes
    assert (note.code, toolbox.tools) == ("server_unavailable", {})
    return note.message.removeprefix("The server “s” is unavailable. ")


def catalogue(names, on_call_tool=None):
    """A server that lists two tools a page, and invites clients to cache the list."""

    async def on_list_tools(context, params):
        start = int((params and params.cursor) or 0)
        page = [
            types.Tool(name=name, input_schema={"type": "object"}) for name in names[start:][:2]
        ]
        cursor = str(start + 2) if names[start + 2 :] else None
        return types.ListToolsResult(tools=page, next_cursor=cursor, ttl_ms=3_600_000)

    server = Server("catalogue", on_list_tools=on_list_tools, on_call_tool=on_call_tool)
    return serve(server.streamable_http_app())


def with_sessions_only(methods):
    """Makes a server speak the revisions that have a handshake, and records its HTTP methods."""

    def wrap(app):
        async def older(scope, receive, send):
            methods.append(scope.get("method"))
            is_probe = (b"mcp-method", b"server/discover") in scope.get("headers", ())
            await (Response(status_code=400) if is_probe else app)(scope, receive, send)

        return older

    return wrap


def always(response):
    async def app(scope, receive, send):
        if scope["type"] == "http":
            await response(scope, receive, send)

    return serve(app)


async def test_a_token_opens_a_guarded_server_and_its_lack_is_explained(guarded_mcp_server):
    url = guarded_mcp_server.url
    async with mounted(url, guarded_mcp_server.token) as call:
        assert await call("add", a=2, b=40) == Output("42")
    assert (
        await why_unavailable(url) == "It wants a token, and none is saved. An admin can save one."
    )
    assert (
        await why_unavailable(url, "wrong")
        == "It refused the token. An admin can save a valid one."
    )


async def test_a_token_does_not_follow_a_redirect(guarded_mcp_server):
    with always(RedirectResponse(guarded_mcp_server.url)) as moved:
        assert "redirect" in await why_unavailable(moved.url, guarded_mcp_server.token)


async def test_a_slash_too_many_in_the_address_does_no_harm(guarded_mcp_server):
    async with mounted(f"{guarded_mcp_server.url}/", guarded_mcp_server.token) as call:
        assert await call("add", a=2, b=40) == Output("42")


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (Response("hush", 404), "It answered with HTTP status 404."),
        (Response("hush", 503), "It answered with HTTP status 503."),
        (Response("<p>hush", media_type="text/html"), "It does not answer as an MCP server"),
        (JSONResponse({"hush": 1}), "It does not answer as an MCP server"),
    ],
)
async def test_what_is_no_mcp_server_is_explained_in_our_own_words(response, cause):
    with always(response) as served:
        message = await why_unavailable(served.url)
    assert message.startswith(cause) and "hush" not in message


async def test_every_page_is_read_afresh_each_time_up_to_a_limit(monkeypatch):
    names = list("edcba")
    with catalogue(names) as served:
        assert await listed(served.url) == ["s__a", "s__b", "s__c", "s__d", "s__e"]
        names[:] = "fedc"
        assert await listed(served.url) == ["s__c", "s__d", "s__e", "s__f"]
        monkeypatch.setattr(mcp_session, "MAX_PAGES", 1)
        assert "list of tools is longer than" in await why_unavailable(served.url)


async def test_a_renamed_tool_is_called_by_its_own_name():
    async def say_name(context, params):
        return types.CallToolResult(content=[types.TextContent(text=params.name)])

    names = ["files.read", "files_read", "x" * 100, "größe"]
    with catalogue(names, say_name) as served:
        async with open_toolbox([ServerBinding("s", served.url)]) as toolbox:
            results = [await invoke(tool, "{}", new_context()) for tool in toolbox.tools.values()]
    assert [result.content for result in results] == sorted(names)


async def test_a_tools_failure_is_a_result_and_the_session_goes_on(mcp_server):
    async with mounted(mcp_server.url) as call:
        failed = await call("divide", a=1, b=0)
        assert failed.is_error and "division by zero" in failed.content
        assert await call("divide", a=1, b=2) == Output("0.5")


async def test_a_protocol_error_is_a_result():
    async def refuse(context, params):
        raise MCPError(types.INVALID_PARAMS, "No such warehouse.")

    with catalogue(["stock"], refuse) as served:
        async with mounted(served.url) as call:
            failed = await call("stock")
    assert failed == Output("The call to the server “s” failed. No such warehouse.", is_error=True)


async def test_a_tool_that_asks_for_more_input_fails_with_a_cause():
    async def ask(context, params):
        form = types.ElicitRequestFormParams(
            message="Which one?", requested_schema={"type": "object", "properties": {}}
        )
        return types.InputRequiredResult(input_requests={"q": types.ElicitRequest(params=form)})

    with catalogue(["stock"], ask) as served:
        async with mounted(served.url) as call:
            failed = await call("stock")
    assert failed.is_error and failed.content.startswith("The call to the server “s” failed.")


@pytest.fixture(scope="module", params=["without sessions", "with sessions"])
def either_server(request, mcp_server):
    if request.param == "without sessions":
        yield mcp_server
    else:
        with serve_tools(wrap=with_sessions_only([])) as server:
            yield server


async def test_a_slow_call_is_given_up_and_holds_no_other_up(either_server):
    async with mounted(either_server.url, timeout_seconds=1) as call:
        waiting = asyncio.create_task(call("slow", seconds=600))
        assert await call("add", a=1, b=1) == Output("2")
        assert "did not answer within 1 second" in (await waiting).content
        assert await call("add", a=2, b=2) == Output("4")


async def test_a_long_result_is_cut(either_server):
    async with mounted(either_server.url) as call:
        result = await call("huge")
    assert result.notes[0].code == "result_cut" and not result.is_error
    assert result.content.count("x") == MAX_RESULT_CHARS


async def test_a_response_past_the_limit_fails_only_its_call(either_server, monkeypatch):
    monkeypatch.setattr(mcp_session, "MAX_RESPONSE_BYTES", 100_000)
    async with mounted(either_server.url) as call:
        result = await call("huge")
        assert result.is_error and "larger than 100,000 bytes" in result.content
        assert await call("add", a=1, b=1) == Output("2")


async def test_a_damaged_image_becomes_a_marker(mcp_server):
    async with mounted(mcp_server.url) as call:
        assert await call("picture") == Output("[image not shown: image/png]")


@pytest.mark.parametrize("wrap", [lambda app: app, with_sessions_only([])])
async def test_a_server_that_dies_fails_its_calls_and_nothing_else(wrap):
    with serve_tools(wrap=wrap) as server:
        async with mounted(server.url) as call:
            waiting = asyncio.create_task(call("slow", seconds=600))
            await asyncio.to_thread(until, lambda: server.calls)
            await asyncio.to_thread(server.kill)
            assert "may still have taken effect" in (await waiting).content
            assert (await call("add", a=1, b=1)).is_error
    assert [name for name, _ in server.calls] == ["slow"]


async def test_a_session_is_ended_with_the_run_and_takes_no_more_calls():
    methods = []
    with serve_tools(wrap=with_sessions_only(methods)) as server:
        async with mounted(server.url) as call:
            assert await call("add", a=1, b=1) == Output("2")
        assert "DELETE" in methods
        assert "was not run" in (await call("add", a=1, b=1)).content


async def test_a_session_outlives_the_time_limit_on_its_event_stream():
    methods = []
    with serve_tools(wrap=with_sessions_only(methods)) as server:
        async with mounted(server.url, timeout_seconds=1) as call:
            await asyncio.to_thread(until, lambda: methods.count("GET") > 1)
            assert await call("add", a=1, b=1) == Output("2")


def test_a_damaged_colour_profile_does_not_hide_an_image():
    saved = io.BytesIO()
    Image.new("RGB", (2, 2)).save(saved, "PNG", icc_profile=b"profile")
    data = base64.b64encode(saved.getvalue().replace(b"ICC Profile", b"ICC Damaged")).decode()
    result = types.CallToolResult(content=[types.ImageContent(data=data, mime_type="image/png")])
    assert len(as_output(result).images) == 1


def resource(**contents):
    return {"type": "resource", "resource": {"uri": "file:///a", **contents}}


@pytest.mark.parametrize(
    ("content", "structured", "text"),
    [
        ([], None, "[The tool returned nothing.]"),
        ([], {"größe": 1}, '{"größe": 1}'),
        ([{"type": "text", "text": "one"}] * 2, {"n": 1}, "one\none"),
        (
            [{"type": "audio", "data": BASE64, "mimeType": "audio/wav"}],
            None,
            "[audio not shown: audio/wav]",
        ),
        (
            [{"type": "image", "data": BASE64, "mimeType": "image/png"}],
            {"width": 3, "data": BASE64},
            '[image not shown: image/png]\n{"width": 3, "data": "[not shown]"}',
        ),
        (
            [resource(blob=BASE64), {"type": "text", "text": json.dumps([BASE64])}],
            None,
            '[binary resource not shown: file:///a]\n["[not shown]"]',
        ),
        ([resource(blob=BASE64)], None, "[binary resource not shown: file:///a]"),
        ([resource(text="words")], None, "[resource: file:///a]\nwords"),
        (
            [{"type": "resource_link", "name": "a", "uri": "file:///a"}],
            None,
            "[resource link: a at file:///a]",
        ),
    ],
)
def test_each_kind_of_content_becomes_text_without_base64(content, structured, text):
    result = types.CallToolResult(content=content, structured_content=structured)
    assert as_output(result) == Output(text)
