"""Too much of everything, sent to a product whose memory and processor time the kernel caps.

Past the first cap a process is refused memory, and past the second it is killed.
"""

import asyncio
import http.client
import json
import math
import re
import resource
import select
import socket
import struct
import subprocess
import sys
import zlib
from email.message import EmailMessage
from io import BytesIO
from typing import Annotated
from uuid import uuid4

import aiohttp
import httpx2
import pytest
from pydantic import Field

from bench.product import LOOPBACK
from tests.support import openapi
from tests.support.excess import (
    MIB,
    aliases,
    flooding_server,
    many,
    merges,
    nested,
    swollen_zip,
    zip_of,
)
from tests.support.mcp_server import serve
from tests.support.product import Product, migrated, until

pytestmark = [
    pytest.mark.full,
    pytest.mark.xdist_group("limits"),
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps another process"),
]

MEMORY_BYTES = 1 << 30  # for each process, with its code and its threads' stacks
CPU_SECONDS = 20  # for each process in each test
SERVICES = ("web", "worker", "indexer")

JSON, YAML, FORM = "application/json", "application/yaml", "application/x-www-form-urlencoded"
NEW_AGENT = "/admin/agents/agent/add/"
CATALOG = {"datasets": [{"name": "rows", "fields": [{"name": "id", "kind": "id"}]}]}


def cases(**named):
    """Parameters under a name, since pytest would put megabytes in a test's id."""
    return [pytest.param(*values, id=name) for name, values in named.items()]


@pytest.fixture(scope="module")
def flood():
    with flooding_server() as server:
        yield server


@pytest.fixture(scope="module")
def installation(flood):
    with Product() as product:
        migrated(product).start()
        provider = {"name": "flood", "kind": "local", "base_url": f"{flood.url}/gzip"}
        product.api("POST", "/providers", provider)
        product.api("POST", "/models", {"provider": "flood", "api_name": "m", "kind": "chat"})
        product.api("PUT", "/agents/desk/document", {"description": "Help.", "model": "flood:m"})
        product.api("POST", "/suites", {"name": "basics", "agent": "desk"})
        product.api("PUT", "/sources/ops", CATALOG)
        yield product


@pytest.fixture
def capped(installation):
    """Fails the test unless the same processes go on serving, and none ran out of memory."""
    processes = [installation.service(name) for name in SERVICES]
    for process in processes:
        process.rlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        process.rlimit(resource.RLIMIT_CORE, (0, 0))
        allowed = math.ceil(sum(process.cpu_times()[:2])) + CPU_SECONDS
        process.rlimit(resource.RLIMIT_CPU, (allowed, resource.RLIM_INFINITY))
    logged = len(installation.output)
    yield installation
    assert "MemoryError" not in installation.output[logged:]
    assert installation.api("GET", "/agents/desk")["name"] == "desk"
    assert [installation.service(name) for name in SERVICES] == processes


def send(product, line, content=None, media_type=JSON, **options):
    method, path = line.split()
    headers = {"Authorization": f"Bearer {product.token}"}
    if content is not None:
        headers["Content-Type"] = media_type
    return httpx2.request(
        method,
        product.url + path,
        content=content,
        headers=headers | options.pop("headers", {}),
        timeout=120,
        **LOOPBACK,
        **options,
    )


def assert_refused(response, status, limit):
    assert response.status_code == status, response.text[:1000]
    assert limit in response.json()["error"]["message"]
    assert len(response.content) < 10_000


def settled(product, path):
    def ended():
        shown = product.api("GET", path)
        return shown["status"] not in ("queued", "indexing", "running") and shown

    return until(ended, 120)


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


def skills(front_matter, count):
    return zip_of({f"s{n}/SKILL.md": f"---\n{front_matter}---\nText" for n in range(count)})


def workbook():
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["id"])
    book.save(file := BytesIO())
    return file.getvalue()


def swollen_workbook(says):
    return swollen_zip("xl/worksheets/sheet1.xml", says=says, onto=workbook())


def parquet(rows, text):
    import pyarrow.parquet

    indices = pyarrow.repeat(pyarrow.scalar(0, pyarrow.int32()), rows)
    column = pyarrow.DictionaryArray.from_arrays(indices, [text])
    pyarrow.parquet.write_table(pyarrow.table({"id": column}), file := BytesIO())
    return file.getvalue()


def picture(side):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    size = struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + size) + chunk(b"IDAT" + zlib.compress(b"\0" * 99))


SKILLS, CASES, ROWS = "/skill-files", "/suites/basics/cases", "/sources/ops/datasets/rows/rows"


@pytest.mark.parametrize(
    ("path", "name", "make", "status", "limit"),
    cases(
        skill=(SKILLS, "a.zip", lambda: swollen_zip("a/SKILL.md", says=3 << 30), 413, "1 MiB"),
        lying_skill=(SKILLS, "a.zip", lambda: swollen_zip("a/SKILL.md", says=9), 400, "damaged"),
        many_skills=(SKILLS, "a.zip", lambda: skills("a: 1\n", 501), 413, "500 skills"),
        merges_in_a_skill=(SKILLS, "a.zip", lambda: skills(merges(), 1), 413, "500,000 values"),
        aliases_in_each=(SKILLS, "a.zip", lambda: skills(aliases(5), 500), 413, "1 MiB"),
        long_cases=(CASES, "a.csv", lambda: b"a" * 21 * MIB, 413, "20 MiB"),
        many_cases=(CASES, "a.csv", lambda: b"input\n" + b"a\n" * 100_000, 413, "20,000 rows"),
        wide_cases=(CASES, "a.csv", lambda: b"ab," * 500_000 + b"\na", 413, "200 columns"),
        crowded_cases=(CASES, "a.json", lambda: many(nested(9), 10**6), 413, "2,500,000"),
        deep_cases=(CASES, "a.json", lambda: nested(10**6), 400, "nested too deep"),
        swollen_cases=(CASES, "a.xlsx", lambda: swollen_workbook(3 << 30), 400, "512 MiB"),
        lying_cases=(CASES, "a.xlsx", lambda: swollen_workbook(9), 400, "damaged"),
        swollen_rows=(ROWS, "a.xlsx", lambda: swollen_workbook(3 << 30), 400, "512 MiB"),
        many_rows=(ROWS, "a.parquet", lambda: parquet(5_000_000, "a"), 400, "1,000,000 rows"),
        long_rows=(ROWS, "a.parquet", lambda: parquet(10**6, "a" * 10**5), 400, "MiB of memory"),
    ),
)
def test_a_file_that_is_read_at_once(capped, path, name, make, status, limit):
    assert_refused(capped.request("POST", path, files={"file": (name, make())}), status, limit)


def test_a_picture(capped):
    conversation = capped.api("POST", "/conversations", {})["id"]
    files = {"file": ("a.png", picture(50_000))}
    answer = capped.request("POST", f"/conversations/{conversation}/attachments", files=files)
    assert_refused(answer, 413, "64 megapixels")


def swollen_letter(says):
    from docx import Document

    Document().save(file := BytesIO())
    return swollen_zip("word/document.xml", says=says, onto=file.getvalue())


def forwarded(times):
    message = EmailMessage()
    message.set_content("The first word.")
    return b"Subject: Fwd\nContent-Type: message/rfc822\n\n" * times + bytes(message)


@pytest.mark.parametrize(
    ("name", "make", "limit"),
    cases(
        swollen=("a.docx", lambda: swollen_letter(3 << 30), "512 MiB"),
        lying=("a.docx", lambda: swollen_letter(9), "MiB of memory"),
        mail_in_mail=("a.eml", lambda: forwarded(5000), "damaged"),
    ),
)
def test_a_document(capped, name, make, limit):
    form = {"data": {"scope": f"/{uuid4()}"}, "files": {"file": (name, make())}}
    document = settled(capped, f"/documents/{capped.api('POST', '/documents', **form)['id']}")
    assert document["status"] == "failed" and limit in document["error"]["message"]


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


@pytest.mark.parametrize(
    ("make", "limit"),
    cases(
        swollen=(lambda: swollen_zip("manifest.json", says=3 << 30), "4 MiB"),
        deep=(lambda: zip_of({"manifest.json": nested(10**6)}), "nested too deeply"),
    ),
)
def test_a_backup(tmp_path, make, limit):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    (file := tmp_path / "backup.zip").write_bytes(make())
    with Product() as empty:
        command = [empty.executable, "restore", file, "--new-master-key"]
        done = subprocess.run(
            command, env=empty.environment, preexec_fn=cap, capture_output=True, text=True
        )
    assert done.returncode == 1 and limit in done.stderr and "Traceback" not in done.stderr
