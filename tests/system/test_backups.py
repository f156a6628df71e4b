"""From a running installation to a restored one and a new master key, on the real processes."""

import httpx2
import pytest

from bench.product import LOOPBACK
from tests.support.product import Product, add_desk_with_state, migrated, until
from tests.support.scripted import ECHO, call, script

pytestmark = [pytest.mark.full, pytest.mark.timeout(1200)]

LEAFLET = b"The CW-100 pump is kept on shelf 7."
TABLES = "CREATE TABLE notes AS SELECT 'buy oats' AS note"


def answer(product, tool, sql):
    asked = {"role": "user", "content": script(call(tool, sql=sql), ECHO)}
    done = httpx2.post(
        f"{product.url}/v1/chat/completions",
        json={"model": "desk", "messages": [asked]},
        headers={"Authorization": f"Bearer {product.token}"},
        timeout=60,
        **LOOPBACK,
    )
    return done.json()["choices"][0]["message"]["content"]


def furnish(product, scripted):
    add_desk_with_state(product, scripted)
    answer(product, "db_execute", TABLES)
    form = {"data": {"scope": "/parts"}, "files": {"file": ("leaflet.txt", LEAFLET)}}
    path = f"/documents/{product.api('POST', '/documents', **form)['id']}"
    until(lambda: product.api("GET", path)["status"] == "ready", 120)


def assert_all_is_there(product, scripted):
    scripted.seen.clear()
    assert "buy oats" in answer(product, "db_query", "TABLE notes")
    headers = {name.lower(): value for name, value in scripted.requests()[0]["headers"].items()}
    assert headers["authorization"] == "Bearer sk-kept"
    asked = {"query": "Where is the pump?", "scopes": ["/parts"]}
    [found] = product.api("POST", "/search", asked)["results"]
    assert "shelf 7" in found["text"]
    assert product.request("GET", f"/documents/{found['document']}/file").content == LEAFLET
    assert "FAIL" not in product.command("doctor")
    assert "Traceback" not in product.output


def test_a_restored_backup_chats_searches_reads_state_and_opens_a_secret(scripted):
    with Product() as first, Product() as second:
        furnish(migrated(first).start(), scripted)
        first.command("backup")
        [file] = map(str, first.home.backups_folder.iterdir())
        assert "already running" in first.run("restore", file).stderr
        first.stop()

        key = f"--master-key-file={first.home.master_key_file}"
        assert "Restored" in second.command("restore", file, key)
        second.token = first.token
        assert_all_is_there(second.start(), scripted)

        assert "already running" in second.run("rotate-key").stderr
        second.stop()
        assert "need mending: Redis, PostgreSQL" in second.run("doctor").stderr
        assert "sealed under the new key: 1" in second.command("rotate-key")
        assert second.home.master_key_file.read_text() != first.home.master_key_file.read_text()
        assert_all_is_there(second.start(), scripted)
