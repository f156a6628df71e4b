"""What a service is sent when its tools are called, and what the model reads in return."""

import asyncio
import json
import threading
from contextlib import asynccontextmanager
from email import message_from_bytes

import pytest
from aiohttp import web

from core.accounts.caller import Caller
from providers.budget import RunBudget
from providers.tools.binding import ServerBinding
from providers.tools.credentials import Credentials
from providers.tools.invoke import invoke
from providers.tools.mounts import ServerUnavailable, mount
from providers.tools.openapi import catalogue, fetching
from providers.tools.openapi import mount as mounting
from providers.tools.tool import CallContext, Output
from tests.support.openapi import body, document, parameter, service, thing

TEXT, LIST, MAP = {"type": "string"}, {"type": "array"}, {"type": "object"}
PLAIN = document({"/a": {"get": {}, "head": {}, "post": {}}})


@pytest.fixture(autouse=True)
def nothing_remembered(monkeypatch):
    monkeypatch.setattr(fetching, "_versions", {})


@asynccontextmanager
async def tools_of(url, **settings):
    mounted = mount(ServerBinding("s", url, kind="openapi", **settings))
    try:
        yield await mounted.tools()
    finally:
        await mounted.close()


async def listed(url):
    async with tools_of(url) as tools:
        return {tool.name: tool.read_only for tool in tools}


async def call(served, arguments=None, **settings):
    """Calls the first tool."""
    context = CallContext(Caller(1, "ada", "member"), ("helper",), RunBudget(steps=25))
    async with tools_of(served.url, **settings) as tools:
        return await invoke(tools[0], json.dumps(arguments or {}), context)


async def sent(described, arguments=None, **settings):
    async with service(described) as served:
        assert await call(served, arguments, **settings) == Output('{"ok": true}')
    [request] = served.calls
    return request


def posting(path="/a", **operation):
    return document({path: {"post": operation}})


def parts_of(request):
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    return [
        (
            part.get_param("name", header="Content-Disposition"),
            part.get_filename(),
            part.get_payload(),
        )
        for part in message_from_bytes(head + request.body).get_payload()
    ]


async def test_each_argument_goes_to_its_place_under_the_services_own_name():
    parameters = [parameter("id", "query", {"type": "boolean"}), parameter("X-Tag", "header")]
    fields = thing(id={"type": "integer"}, note=TEXT | {"nullable": True})
    described = posting("/a/{id}", parameters=parameters, requestBody=body(fields))
    arguments = {"id": "A 1", "query_id": True, "X-Tag": "t", "body_id": 7, "note": None}
    request = await sent(described, arguments, token="secret")
    assert request.line == "POST /a/A%201?id=true"
    assert json.loads(request.body) == {"id": 7, "note": None}
    expected = {"X-Tag": "t", "Authorization": "Bearer secret", "Content-Type": "application/json"}
    assert {name: request.headers[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("place", "how", "value", "expected"),
    [
        ("query", {}, ["a&b", 2.0], "?v=a%26b&v=2"),
        ("query", {}, {"r": 1, "g": 2}, "?r=1&g=2"),
        ("query", {"explode": False}, ["a,b", "c"], "?v=a%2Cb,c"),
        ("query", {"explode": False}, {"r": 1, "g": 2}, "?v=r,1,g,2"),
        ("query", {"style": "spaceDelimited"}, ["a", "b"], "?v=a%20b"),
        ("query", {"style": "deepObject"}, {"r": {"gt": 1}}, "?v%5Br%5D%5Bgt%5D=1"),
        ("query", {"content": {"application/json": {"schema": LIST}}}, [1], "?v=%5B1%5D"),
        ("path", {}, ["a", "b"], "/a,b"),
        ("path", {"explode": True}, {"r": 1, "g": 2}, "/r=1,g=2"),
        ("path", {"style": "label", "explode": True}, ["a", "b"], "/.a.b"),
        ("path", {"style": "matrix"}, ["a", "b"], "/;v=a,b"),
        ("path", {"style": "matrix", "explode": True}, ["a", "b"], "/;v=a;v=b"),
    ],
)
async def test_a_parameter_is_written_in_its_style(place, how, value, expected):
    declared = parameter("v", place, MAP if isinstance(value, dict) else LIST, **how)
    described = posting("/a/{v}" if place == "path" else "/a", parameters=[declared])
    assert (await sent(described, {"v": value})).line == f"POST /a{expected}"


async def test_swagger_has_collection_formats_bodies_and_forms():
    def swagger(*parameters):
        paths = {"/a": {"post": {"parameters": parameters}}}
        return {"swagger": "2.0", "host": "other.invalid", "basePath": "/v2", "paths": paths}

    lists = [
        {"name": name, "in": "query", "type": "array", "collectionFormat": name}
        for name in ("csv", "tsv", "pipes", "multi")
    ]
    described = swagger(*lists, parameter("part", "body", thing(name=TEXT)))
    request = await sent(described, {"name": "bolt", **{each["name"]: [1, 2] for each in lists}})
    assert request.line == "POST /v2/a?csv=1,2&tsv=1%092&pipes=1%7C2&multi=1&multi=2"
    assert json.loads(request.body) == {"name": "bolt"}

    tags = {"name": "tags", "in": "formData", "type": "array"}
    assert (await sent(swagger(tags), {"tags": ["a", "b"]})).body == b"tags=a,b"
    upload = swagger(tags, {"name": "scan", "in": "formData", "type": "file"})
    request = await sent(upload, {"tags": ["a", "b"], "scan": "text"})
    assert parts_of(request) == [("tags", None, "a,b"), ("scan", "scan", "text")]


@pytest.mark.parametrize(
    ("media_type", "schema", "arguments", "expected"),
    [
        ("application/json", LIST, {"body": [1, "é"]}, '[1, "é"]'),
        ("application/json", MAP, {"body": {"a": 1}}, '{"a": 1}'),
        ("application/json", thing(a=TEXT), {}, "{}"),
        ("application/json", thing(a=TEXT) | {"additionalProperties": {}}, {"b": 1}, '{"b": 1}'),
        ("application/merge-patch+json", thing(a=TEXT), {"a": "b"}, '{"a": "b"}'),
        ("application/xml", thing(a=TEXT), {"body": "<a/>"}, "<a/>"),
        (
            "application/x-www-form-urlencoded",
            thing(a=TEXT, b=LIST, c=MAP),
            {"a": "1&2", "b": [3, 4], "c": {}},
            "a=1%262&b=3&b=4&c=%7B%7D",
        ),
    ],
)
async def test_a_body_is_sent_as_its_media_type(media_type, schema, arguments, expected):
    request = await sent(posting(requestBody=body(schema, media_type)), arguments)
    assert (request.headers["Content-Type"], request.body.decode()) == (media_type, expected)


async def test_a_multipart_body_has_fields_and_files():
    fields = thing(about=MAP, scans=LIST | {"items": TEXT | {"format": "binary"}})
    described = posting(requestBody=body(fields, "multipart/form-data"))
    assert parts_of(await sent(described, {"about": {"a": 1}, "scans": ["x", "y"]})) == [
        ("about", None, '{"a": 1}'),
        ("scans", "scans", "x"),
        ("scans", "scans", "y"),
    ]


async def test_arguments_stay_values():
    described = posting("/a/{id}/b", parameters=[parameter("Tag", "header")])
    request = await sent(described, {"id": "x/y?admin=1#%2e"})
    assert request.line == "POST /a/x%2Fy%3Fadmin%3D1%23%252e/b"
    async with service(described) as served:
        for climb in ("..", ".", "", "../../admin", "..\\admin", "..;"):
            assert "part of the path" in (await call(served, {"id": climb})).content
        two_lines = await call(served, {"id": "1", "Tag": "a\r\nAuthorization: Bearer mine"})
        assert "one line" in two_lines.content
        assert (await call(served, {"id": "1", "Authorization": "Bearer mine"})).is_error
    assert served.calls == []


async def test_a_header_that_an_admin_has_set_is_not_the_models_to_give():
    headers = [parameter(name, "header", required=True) for name in ("x-team", "X_Team", "Tag")]
    ours = Credentials({"X-Team": "ours"})
    async with service(posting(parameters=headers)) as served:
        async with tools_of(served.url, credentials=ours) as [tool]:
            assert list(tool.input_schema["properties"]) == tool.input_schema["required"] == ["Tag"]
        await call(served, {"x-team": "theirs", "X_Team": "theirs", "Tag": "t"}, credentials=ours)
    [request] = served.calls
    assert request.headers.getall("X-Team") == ["ours"] and "X_Team" not in request.headers


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("https://other.invalid/v1/", "/v1/a"),
        ("https://other.invalid", "/a"),
        ("//other.invalid/v1", "/v1/a"),
        ("other.invalid/v1", "/v1/a"),
        ("{scheme}://{region}.other.invalid:{port}/{version}", "/v3/a"),
        ("v1.2", "/docs/v1.2/a"),
        ("..", "/a"),
        ("/v\x001", "/v%001/a"),
        ("/v%2F1", "/v%2F1/a"),
    ],
)
async def test_calls_stay_on_the_documents_origin(address, expected):
    servers = [{"url": address, "variables": {"version": {"default": "v3"}}}]
    async with service(PLAIN | {"servers": servers}) as served:
        await call(served)
        async with tools_of(served.url) as [reviewed, *_]:
            assert [request.line for request in served.calls] == [reviewed.target]
    assert reviewed.target == f"GET {expected}"


async def test_the_nearest_servers_count_and_of_those_the_one_at_the_documents_origin():
    async with service(None) as served:
        own = [{"url": "https://other.invalid/live"}, {"url": f"{served.origin}/test"}]
        served.document = posting(servers=own) | {"servers": [{"url": "/root"}]}
        await call(served)
    assert [request.line for request in served.calls] == ["POST /test/a"]


async def test_with_a_base_address_the_token_goes_there_and_not_to_the_documents_host():
    async with service(PLAIN | {"servers": [{"url": "/v1"}]}) as host, service(None) as api:
        await call(host, token="secret", base_url=f"{api.origin}/v9/")
        [request], [fetch] = api.calls, host.fetches
        assert (request.line, request.headers["Authorization"]) == ("GET /v9/a", "Bearer secret")
        assert "Authorization" not in fetch and host.calls == []

        host.answer = lambda: web.Response(status=307, headers={"Location": f"{api.origin}/b"})
        assert "redirected" in (await call(host, token="secret")).content
        assert host.fetches[-1]["Authorization"] == "Bearer secret" and len(api.calls) == 1


@pytest.mark.parametrize(
    ("status", "media_type", "content", "expected"),
    [
        (404, "application/json", b'{"a": 1}', 'HTTP 404 Not Found\n{"a": 1}'),
        (204, "text/plain", b"", "[HTTP 204 No Content, with no content]"),
        (200, "text/csv; charset=latin-1", b"caf\xe9", "café"),
        (200, "application/x-log", b"fine", "fine"),
        (200, "image/png", b"PNG", "[binary content not shown: image/png]"),
        (200, "application/x-raw", b"\xff\xfe", "[binary content not shown: application/x-raw]"),
    ],
)
async def test_the_model_reads_text_and_errors_but_no_bytes(status, media_type, content, expected):
    async with service(PLAIN) as served:
        headers = {"Content-Type": media_type}
        served.answer = lambda: web.Response(status=status, body=content, headers=headers)
        assert await call(served) == Output(expected, is_error=status >= 400)


async def test_a_document_is_read_off_the_event_loop_and_only_when_it_has_changed(monkeypatch):
    threads, read = [], catalogue.operations_in

    def spy(source):
        threads.append(threading.current_thread())
        return read(source)

    monkeypatch.setattr(catalogue, "operations_in", spy)
    expected = {"get_a": True, "head_a": True, "post_a": False}
    async with service(PLAIN) as served:
        assert await asyncio.gather(*[listed(served.url) for _ in range(3)]) == [expected] * 3
        served.etag = '"1"'
        assert [await listed(served.url), await listed(served.url)] == [expected] * 2
        assert served.fetches[-1]["If-None-Match"] == '"1"'
        assert len(threads) == 1 and threads[0] is not threading.current_thread()

        served.document, served.etag = posting("/b"), '"2"'
        assert await listed(served.url) == {"post_b": False}


async def test_a_document_that_cannot_be_had_makes_the_server_unavailable(monkeypatch):
    async with service("Welcome!") as served:
        with pytest.raises(ServerUnavailable, match="does not give an OpenAPI document"):
            await listed(served.url)
        served.answer = lambda: web.Response(status=401)
        with pytest.raises(ServerUnavailable, match="Check the server's credentials"):
            await listed(f"{served.origin}/private.json")
        served.document = PLAIN | {"servers": [{"url": "/v1" * 30_000}]}
        with pytest.raises(ServerUnavailable, match="base path that is too long"):
            await listed(served.url)
        monkeypatch.setattr(mounting, "MAX_DOCUMENT_BYTES", 4)
        with pytest.raises(ServerUnavailable, match="larger than 4 bytes"):
            await listed(served.url)


async def test_a_reference_to_another_file_is_not_fetched():
    async with service(None) as served:
        served.document = posting(requestBody=body({"$ref": f"{served.origin}/part.json"}))
        await call(served, {"body": {"any": "thing"}})
    assert [request.line for request in served.calls] == ["POST /a"]
