"""State in the whole product, on a PostgreSQL that asks for TLS and a password."""

import os
import subprocess

import httpx2
import psycopg
import pytest

from agentconsole.up.claim import claim
from agentconsole.up.postgres import postgres_service
from bench.product import LOOPBACK
from core.vault.keys import generate_master_key
from tests.support.product import Product, free_port, migrated
from tests.support.scripted import ECHO, call, script

TABLES = """CREATE TABLE notes AS SELECT current_username() AS person, 'buy oats' AS note;
    CREATE VIEW desk_mine AS SELECT note FROM notes WHERE person = current_username()"""
WIDE = "SELECT ssl, repeat('x', 500000) FROM pg_stat_ssl WHERE pid = pg_backend_pid()"


@pytest.fixture
def database_url():
    with Product() as host, claim(migrated(host).home):
        folder, port = host.home.postgres_folder, free_port()
        key, certificate = folder / "server.key", folder / "server.crt"
        request = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=test"]
        subprocess.run([*request, "-keyout", key, "-out", certificate], check=True)
        os.chown(key, folder.stat().st_uid, -1)
        (folder / "pg_hba.conf").write_text(
            "local all agentconsole trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n"
        )
        tcp = {"listen_addresses": "127.0.0.1", "port": str(port), "ssl": "on", "fsync": "off"}
        with postgres_service(host.home, **tcp).running():
            local = {"host": str(host.home.sockets_folder), "port": port, "user": "agentconsole"}
            with psycopg.connect(**local) as connection:
                connection.execute("ALTER ROLE agentconsole PASSWORD 'hush'")
            yield f"postgres://agentconsole:hush@127.0.0.1:{port}/agentconsole?sslmode=require"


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


@pytest.mark.full
@pytest.mark.timeout(600)
def test_it_outlives_a_restart_a_new_master_key_and_a_restore(database_url, scripted_server):
    with Product(DATABASE_URL=database_url) as product:
        product.environment["AGENTCONSOLE_MASTER_KEY"] = generate_master_key()
        url = scripted_server.base_url()
        provider = {"name": "p", "kind": "openai-compatible", "base_url": url}
        product.start().api("POST", "/providers", provider)
        product.api("POST", "/models", {"provider": "p", "api_name": "plain"})
        agent = {"description": "Be brief.", "model": "p:plain", "state": {"namespace": "desk"}}
        product.api("PUT", "/agents/desk/document", agent)
        assert "CREATE VIEW" in answer(product, "db_execute", TABLES)
        assert '[[true, "xxx' in answer(product, "db_query", WIDE)

        product.stop()
        product.environment["AGENTCONSOLE_MASTER_KEY"] = generate_master_key()
        del product.token
        block = product.start().api("GET", "/namespaces/desk/block?agent=desk")
        assert "| buy oats |" in block["text"] and "Traceback" not in product.output

        file = str(product.folder / "backup.zip")
        product.command("backup", file)
        product.stop()
        with psycopg.connect(database_url, autocommit=True) as connection:
            connection.execute("CREATE DATABASE moved")
        product.environment["DATABASE_URL"] = database_url.replace("/agentconsole?", "/moved?")
        product.command("restore", file)
        (key_file := product.folder / "new.key").write_text(generate_master_key())
        product.command("rotate-key", f"--new-key-file={key_file}")
        assert "has been replaced" in product.run("serve", f"--port={product.port}").stderr
        product.environment["AGENTCONSOLE_MASTER_KEY"] = key_file.read_text()
        assert "buy oats" in answer(product.start(), "db_query", "TABLE desk_mine")
