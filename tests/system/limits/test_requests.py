"""Too much in a request, a form or a socket."""

import asyncio
import http.client
import json
import re
import select
import socket

import aiohttp
import httpx2
import pytest

from bench.product import LOOPBACK
from tests.support.excess import (
    MIB,
    aliases,
    many,
    merges,
    nested,
)
from tests.system.limits.sending import (
    FORM,
    JSON,
    MARKS,
    YAML,
    assert_refused,
    cases,
    send,
)

pytestmark = MARKS

NEW_AGENT = "/admin/agents/agent/add/"
JSON_DOORS = [
    "POST /api/v1/prompts",
    "PUT /api/v1/agents/desk/document",
    "POST /v1/chat/completions",
    "POST /chat",
    "POST /ag-ui/desk",
    "POST /mcp",
]


@pytest.mark.parametrize("door", JSON_DOORS)
@pytest.mark.parametrize(
    ("body", "status", "limit"),
    cases(
        deep=(nested(66), 400, "64 levels"),
        deeper_than_the_stack=(nested(2_000_000), 400, "64 levels"),
        long_number=("9" * 1001, 400, "1,000 digits"),
        endless_number=("9" * 4_000_000, 400, "1,000 digits"),
        crowded=(many("[]", 1_300_000), 413, "500,000 values"),
    ),
)
def test_json(capped, door, body, status, limit):
    assert_refused(send(capped, door, body), status, limit)


@pytest.mark.parametrize(
    ("door", "key", "item", "limit"),
    [
        ("POST /ag-ui/desk", "tools", "{}", "10,000 mistakes"),
        ("POST /ag-ui/desk", "messages", "{}", "10,000 mistakes"),
        ("PUT /api/v1/agents/desk/document", "tools", "{}", "10,000 mistakes"),
        ("PUT /api/v1/sources/ops", "datasets", "{}", "10,000 mistakes"),
        ("POST /v1/chat/completions", "messages", "{}", "2000"),
        ("POST /api/v1/runs", "messages", "0", "20,000 items"),
    ],
)
def test_a_body_made_of_mistakes(capped, door, key, item, limit):
    assert_refused(send(capped, door, f'{{"{key}": {many(item, 490_000)}}}'), 400, limit)


@pytest.mark.parametrize(
    ("body", "status", "limit"),
    cases(
        aliases=(aliases(), 413, "500,000 values"),
        aliased_text=(aliases(leaf="x" * 900_000), 413, "4 MiB"),
        merges=(merges(), 413, "500,000 values"),
        aliases_in_a_duplicate_key=(aliases() + "a: 1\na: *top", 413, "500,000 values"),
        aliases_as_a_key=(f"a: &a {'x' * 500_000}\n? {many('*a', 20_000)}\n: 1", 413, "4 MiB"),
        cycle=("a: &a [*a]", 400, "64 levels"),
        deep=(nested(500_000), 400, "64 levels"),
        hexadecimal=("a: 0x" + "f" * 1_000_000, 400, "1,000 digits"),
        base_sixty=("%YAML 1.1\n---\na: 1" + ":1" * 500_000, 400, "1,000 digits"),
        crowded=(many("0", 500_000), 413, "250,000 keys and values"),
        long=("#" * (MIB + 1), 413, "1 MiB"),
    ),
)
def test_yaml(capped, body, status, limit):
    assert_refused(send(capped, "PUT /api/v1/agents/desk/document", body, YAML), status, limit)


@pytest.mark.parametrize("path", ["sources/ops", "workflows/flow"])
def test_other_documents_in_yaml(capped, path):
    assert_refused(send(capped, f"PUT /api/v1/{path}", merges(), YAML), 413, "500,000 values")


@pytest.mark.parametrize(
    ("schema", "limit"),
    cases(
        deep=(json.loads('{"items":' * 25 + "{}" + "}" * 25), "20 deep"),
        long=({"description": "x" * 70_000}, "64 KiB"),
        repeats=({"pattern": "((a{999}){999}){999}"}, "repeat too much"),
    ),
)
def test_an_output_contract(capped, schema, limit):
    answer = capped.request("PUT", "/agents/desk/document", {"properties": {"a": schema}})
    assert_refused(answer, 400, limit)


def test_a_template(capped):
    step = {"id": "a", "agent": "desk", "input": "{{" + "(" * 100_000 + "}}"}
    assert_refused(capped.request("PUT", "/workflows/flow", {"steps": [step]}), 400, "16 levels")


@pytest.mark.parametrize(
    ("path", "media_type", "limit"),
    [
        ("/api/v1/prompts", JSON, "4,194,304 bytes"),
        ("/mcp", JSON, "4,194,304 bytes"),
        ("/sign-in/", FORM, "4,194,304 bytes"),
        ("/api/v1/documents", "multipart/form-data; boundary=x", "200 MiB"),
    ],
)
def test_an_endless_body(capped, path, media_type, limit):
    head = f"Host: localhost\r\nContent-Type: {media_type}\r\nTransfer-Encoding: chunked"
    with socket.create_connection(("127.0.0.1", capped.port), timeout=60) as connection:
        connection.sendall(f"POST {path} HTTP/1.1\r\n{head}\r\n\r\n".encode())
        while not select.select([connection], [], [], 0)[0]:
            connection.sendall(b"%x\r\n%s\r\n" % (MIB, b" " * MIB))
        response = http.client.HTTPResponse(connection)
        response.begin()
        assert response.status == 413 and limit in json.load(response)["error"]["message"]


@pytest.mark.parametrize(
    ("query", "headers", "status", "limit"),
    cases(
        long_address=("a" * 60_000, {}, 431, "16 KiB"),
        endless_header=("", {"X": "a" * 8 * MIB}, 431, "16 KiB"),
        long_headers=("", {f"X{n}": "a" * 1000 for n in range(20)}, 431, "16 KiB"),
        many_headers=("", {f"X{n}": "a" for n in range(600)}, 431, "500 headers"),
        many_parameters=("&" * 12_000, {}, 400, "10,000"),
    ),
)
def test_the_address_and_headers(capped, query, headers, status, limit):
    assert_refused(send(capped, f"GET /api/v1/agents?{query}", headers=headers), status, limit)


def test_forms(capped):
    fields = {f"f{n}": "" for n in range(10_001)}
    upload = "POST /api/v1/documents"
    assert_refused(send(capped, upload, data=fields, files={"file": b"a"}), 400, "10,000")
    assert_refused(send(capped, upload, files=[("file", b"a")] * 101), 400, "100")
    long = {"scope": "a" * 5 * MIB}
    assert_refused(send(capped, upload, data=long, files={"file": b"a"}), 413, "4 MiB")


def test_a_page_names_the_limit_of_its_form(capped):
    cookie = {"Cookie": f"csrftoken={'a' * 32}"}
    page = send(capped, "POST /sign-in/", "a=1&" * 1_000_000, FORM, headers=cookie)
    assert page.status_code == 400 and "10,000" in page.text


def test_the_hidden_field_of_a_console_form(capped):
    with httpx2.Client(base_url=capped.url, timeout=120, **LOOPBACK) as browser:
        browser.get(capped.sign_in_link())
        token = re.search('csrfmiddlewaretoken" value="(.*?)"', browser.get(NEW_AGENT).text)[1]
        page = browser.post(NEW_AGENT, data={"csrfmiddlewaretoken": token, "shown": nested(10**5)})
    assert page.status_code == 200 and "This form is incomplete." in page.text


async def last_word_on_a_socket(product, messages):
    """The first error or closing that comes back."""
    cookies = httpx2.get(product.sign_in_link(), **LOOPBACK).cookies
    headers = {"Origin": product.url, "Cookie": "; ".join(map("=".join, cookies.items()))}
    url = f"{product.url}/chat/socket"
    async with aiohttp.ClientSession(headers=headers) as http, http.ws_connect(url) as chat:
        assert (await chat.receive_json())["type"] == "ready"
        for message in messages:
            await chat.send_str(message)
        while (frame := await chat.receive(timeout=60)).type == aiohttp.WSMsgType.TEXT:
            if error := frame.json().get("error"):
                return error["message"]
        return f"{frame.data} {frame.extra}"


@pytest.mark.parametrize(
    ("messages", "said"),
    cases(
        deep=([nested(200_000)], ["64 levels"]),
        long=([" " * 600_000], ["512 KiB"]),
        longer=([" " * 2 * MIB], ["1009", "1048576"]),
        too_fast=(['{"id": 1, "action": "open"}'] * 1000, ["1008", "64"]),
    ),
)
def test_the_chat_socket(capped, messages, said):
    last_word = asyncio.run(last_word_on_a_socket(capped, messages))
    assert all(each in last_word for each in said), last_word
