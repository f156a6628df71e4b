"""The whole product on a PostgreSQL role that is no superuser, Redis with TLS, and S3."""

import asyncio
import io
import json
import random
from zipfile import ZipFile

import aiohttp
import httpx2
import psycopg
import pytest
import redis
from django.core.files.storage import default_storage

from agentconsole.doctor.disk import check_storage
from bench.product import LOOPBACK
from tests.support.certificates import issue
from tests.support.managed import (
    managed_postgres,
    managed_redis,
    managed_s3,
)
from tests.support.product import Product, add_desk_with_state, until
from tests.support.scripted import ECHO, call, script

pytestmark = [pytest.mark.full, pytest.mark.timeout(1200)]

LEAFLET = b"The CW-100 pump is kept on shelf 7."
SCAN = random.Random(1).randbytes(9 << 20)  # so it is sent in parts
LONG = "word " * 20_000  # so it is an artifact


@pytest.fixture
def issued(tmp_path):
    return issue(tmp_path / "tls")


@pytest.fixture
def s3(issued, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with managed_s3(issued) as server:
        yield server


@pytest.fixture
def redis_url(issued):
    with managed_redis(issued) as url:
        yield f"{url}?ssl_ca_certs={issued.authority}"


def streamed(product, tool, sql):
    asked = {"role": "user", "content": script(call(tool, sql=sql), ECHO)}
    done = httpx2.post(
        f"{product.url}/v1/chat/completions",
        json={"model": "desk", "messages": [asked], "stream": True},
        headers={"Authorization": f"Bearer {product.token}"},
        timeout=60,
        **LOOPBACK,
    )
    lines = [line for line in done.text.splitlines() if line.startswith("data: {")]
    choices = [choice for line in lines for choice in json.loads(line[5:])["choices"]]
    return "".join(choice["delta"].get("content") or "" for choice in choices)


def upload(product, name, content):
    form = {"data": {"scope": "/parts"}, "files": {"file": (name, content)}}
    return f"/documents/{product.api('POST', '/documents', **form)['id']}"


def wait_for(product, path, status, **options):
    until(lambda: product.api("GET", path, **options)["status"] == status, 120)
    return product.api("GET", path, **options)


def furnish(product, scripted):
    add_desk_with_state(product, scripted)
    streamed(product, "db_execute", "CREATE TABLE notes AS SELECT 'buy oats' AS note")
    leaflet, scan = upload(product, "leaflet.txt", LEAFLET), upload(product, "scan.pdf", SCAN)
    wait_for(product, leaflet, "ready")
    flow = {"steps": [{"id": "pause", "wait": 1}], "output": "{{run.text}}"}
    product.api("PUT", "/workflows/echo", flow)
    run = product.api("POST", "/workflows/echo/runs", {"input": {"text": LONG}})
    run = wait_for(product, f"/workflow-runs/{run['id']}", "succeeded")
    artifact = f"/workflow-runs/{run['id']}/artifacts/{run['artifact']['checksum']}"
    return {f"{leaflet}/file": LEAFLET, f"{scan}/file": SCAN, artifact: json.dumps(LONG).encode()}


def assert_all_is_there(product, scripted, downloads):
    scripted.seen.clear()
    assert "buy oats" in streamed(product, "db_query", "TABLE notes")
    headers = {name.lower(): value for name, value in scripted.requests()[0]["headers"].items()}
    assert headers["authorization"] == "Bearer sk-kept"
    asked = {"query": "Where is the pump?", "scopes": ["/parts"]}
    assert "shelf 7" in product.api("POST", "/search", asked)["results"][0]["text"]
    for path, content in downloads.items():
        assert product.request("GET", path).content == content
    assert "FAIL" not in product.command("doctor")
    assert "Traceback" not in product.output
    assert not product.home.files_folder.exists()


async def assert_a_chat_page_joins_its_group(product, client):
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as browser:
        await browser.get(product.sign_in_link(), allow_redirects=False)
        async with browser.ws_connect(f"{product.url}/chat/socket", origin=product.url) as socket:
            assert (await socket.receive_json())["type"] == "ready"
            until(lambda: client.keys("asgi:group:chat.*"), 10)


def assert_an_attachment_is_exported_and_erased(product, s3):
    product.api("POST", "/users", {"username": "leaver", "role": "member"})
    theirs = {"token": product.command("token", "create", "leaver")}
    path = f"/conversations/{product.api('POST', '/conversations', {}, **theirs)['id']}/attachments"
    before = s3.names("first")
    product.api("POST", path, files={"file": ("note.txt", b"Mine alone.")}, **theirs)
    until(lambda: product.api("GET", path, **theirs)["results"][0]["status"] == "ready")
    assert len(s3.names("first") - before) == 1
    with ZipFile(io.BytesIO(product.request("GET", "/users/leaver/export").content)) as export:
        [name] = [name for name in export.namelist() if name.startswith("attachments/")]
        assert export.read(name) == b"Mine alone."
    job = product.api("POST", "/users/leaver/erase", {"confirm": "leaver"})
    wait_for(product, f"/jobs/{job['id']}", "succeeded")
    assert s3.names("first") == before


def assert_it_outlasts_an_outage(product, s3, downloads):
    s3.service.stop()
    form = {"data": {"scope": "/parts"}, "files": {"file": ("late.txt", b"Too late.")}}
    for refused in (
        product.request("POST", "/documents", **form),
        product.request("GET", next(iter(downloads))),
    ):
        assert (refused.status_code, refused.json()["error"]["code"]) == (
            503,
            "storage_unavailable",
        )
    listed = product.api("GET", "/documents?scope=/parts")["results"]
    assert {document["source"] for document in listed} == {"leaflet.txt", "scan.pdf"}
    assert "buy oats" in streamed(product, "db_query", "TABLE notes")


def test_it_runs_is_backed_up_and_is_restored_on_other_servers(issued, s3, redis_url, scripted):
    with (
        managed_postgres(issued) as postgres,
        Product(DATABASE_URL=postgres.url, REDIS_URL=redis_url, **s3.settings("first")) as first,
        managed_postgres(issued) as other,
        Product(DATABASE_URL=other.url, REDIS_URL=redis_url, **s3.settings("a/b")) as second,
        redis.from_url(redis_url) as client,
    ):
        with psycopg.connect(postgres.url) as database:
            assert database.info.parameter_status("is_superuser") == "off"
        postgres.as_superuser(first.start().api("GET", "/state")["remedy"], "agents_state")
        until(lambda: first.api("GET", "/state")["available"])
        downloads = furnish(first, scripted)
        assert_all_is_there(first, scripted, downloads)
        assert "agentconsole_redis_up 1" in first.request("GET", "/metrics").text
        asyncio.run(assert_a_chat_page_joins_its_group(first, client))
        assert_an_attachment_is_exported_and_erased(first, s3)
        file = str(first.folder / "backup.zip")
        assert "Files: 3." in first.command("backup", file)
        first.stop()
        client.flushdb()

        restore = ("restore", file, f"--master-key-file={first.home.master_key_file}")
        other.as_superuser(second.run(*restore).stderr.partition("\n")[2], "agents_state")
        second.command(*restore)
        second.command("rotate-key")
        second.token = first.token
        assert s3.names("a/b") == s3.names("first")
        assert_all_is_there(second.start(), scripted, downloads)
        assert_it_outlasts_an_outage(second, s3, downloads)


def test_doctor_explains_a_wrong_key_or_authority(s3, settings, tmp_path):
    def finding(**fault):
        bucket = {"BACKEND": "core.s3.Bucket", "OPTIONS": s3.options | fault}
        settings.STORAGES = {**settings.STORAGES, "default": bucket}
        return str(check_storage())

    assert "SignatureDoesNotMatch" in finding(secret_key="another")
    assert "CERTIFICATE_VERIFY_FAILED" in finding(verify=str(issue(tmp_path / "other").authority))
    assert "AGENTCONSOLE_S3_" in finding(access_key="unknown")
    assert "takes files" in finding()
    with pytest.raises(FileNotFoundError):
        default_storage.open("absent")
