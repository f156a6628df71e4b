"""The settings that lead to an outside PostgreSQL, Redis and S3."""

import asyncio
import os
import runpy
import subprocess
import sys
from urllib.parse import quote

import pytest
import redis
from channels_redis.core import RedisChannelLayer
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from kombu import pools
from kombu.exceptions import OperationalError

from agentconsole.operating.database import connect
from agentconsole.operating.rights import require_rights
from agentconsole.settings.environment import PACKAGE_DIR
from agentconsole.settings.redis_address import parse_redis_address
from agentconsole.up.errors import CannotStart
from core.jobs import broker
from core.redis import shared_redis
from tests.support.certificates import issue
from tests.support.managed import ACCESS_KEY, PASSWORD, SECRET_KEY, managed_redis

KEYS = {"AGENTCONSOLE_S3_ACCESS_KEY": "access", "AGENTCONSOLE_S3_SECRET_KEY": "hush"}
S3 = {"AGENTCONSOLE_S3_BUCKET": "files", "AGENTCONSOLE_S3_ENDPOINT": "http://127.0.0.1:1", **KEYS}


@pytest.fixture
def read(monkeypatch):
    def read(module, **environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        return runpy.run_path(PACKAGE_DIR / "settings" / f"{module}.py")

    return read


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("DATABASE_URL", "postgres://me:hush/x@host/db"),
        ("DATABASE_URL", "mysql://me:hush@host/db"),
        ("DATABASE_URL", "host=host password=hush"),
        ("REDIS_URL", "rediss://:hush/x@host/0"),
        ("REDIS_URL", "rediss://me:12#hush@host/0"),
        ("REDIS_URL", "redis://:hush@host/first"),
        ("REDIS_URL", "https://:hush@host"),
        ("REDIS_URL", "redis://:hush@host?ssl_cert_reqs=required"),
        ("REDIS_URL", "rediss://:hush@host?ssl_ca_certs=/absent.crt"),
    ],
)
def test_a_malformed_url_is_named_and_not_repeated(read, name, url):
    with pytest.raises(ImproperlyConfigured, match=name) as refusal:
        read("services", **{name: url})
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("BUCKET", ""),
        ("BUCKET", "s3://files"),
        ("BUCKET", "files/../other"),
        ("SECRET_KEY", " "),
        ("ENDPOINT", "127.0.0.1:1"),
        ("ENDPOINT", "https://access:hush@127.0.0.1:1"),
        ("REGION", "eu west"),
        ("CA_CERTS", "/absent.crt"),
    ],
)
def test_a_malformed_or_missing_s3_setting_is_named(read, name, value):
    with pytest.raises(ImproperlyConfigured, match=f"AGENTCONSOLE_S3_{name}") as refusal:
        read("files", **S3 | {f"AGENTCONSOLE_S3_{name}": value})
    assert "hush" not in str(refusal.value)


def test_a_url_from_a_file_loses_its_line_end(read, tmp_path, monkeypatch):
    monkeypatch.setattr("agentconsole.settings.environment.env.ENVIRON.cache", False)
    (tmp_path / "url").write_text("redis://127.0.0.1:1/2\n")
    assert read("services", REDIS_URL_FILE=str(tmp_path / "url"))["REDIS_URL"].endswith("/2")


def test_their_secrets_are_struck_out_of_the_log():
    secrets = {"AGENTCONSOLE_S3_ACCESS_KEY": ACCESS_KEY, "AGENTCONSOLE_S3_SECRET_KEY": SECRET_KEY}
    given = S3 | secrets | {"REDIS_URL": f"rediss://:{quote(PASSWORD, safe='')}@127.0.0.1:1"}
    code = "import sys, core.monitoring.redaction as it; print(*map(it.redact, sys.argv[1:]))"
    said = subprocess.check_output(
        [sys.executable, "-c", code, ACCESS_KEY, SECRET_KEY, PASSWORD, "ordinary"],
        env=os.environ | given | {"DJANGO_SETTINGS_MODULE": "agentconsole.settings"},
        text=True,
    )
    assert said == "[hidden] [hidden] [hidden] ordinary\n"


def test_a_role_is_told_each_statement_that_it_needs(db, monkeypatch):
    with connect() as superuser:
        superuser.execute("CREATE ROLE lodger LOGIN")
        superuser.execute("CREATE DATABASE lodging")
    monkeypatch.setitem(connection.settings_dict, "NAME", "lodging")
    with connect() as superuser:
        monkeypatch.setitem(connection.settings_dict, "USER", "lodger")
        with connect() as database:
            for needed in ("ALTER DATABASE", "CREATE EXTENSION IF NOT EXISTS vector"):
                with pytest.raises(CannotStart, match=needed) as refusal:
                    require_rights(database)
                superuser.execute(str(refusal.value).rpartition(": ")[2])
            require_rights(database)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    issued = issue(tmp_path_factory.mktemp("ours"))
    with managed_redis(issued) as url:
        yield url, issued.authority


def through_celery():
    pools.reset()  # which would reuse a connection that had other TLS options
    with broker._sender.__wrapped__() as sender:
        sender.send_task("any", queue="trial", retry=False)


def through_redis_py():
    with broker._redis.__wrapped__() as client:
        return client.llen("trial")


async def through_streams():
    client = shared_redis()
    try:
        return await client.llen("trial")
    finally:
        await client.connection_pool.disconnect()


async def through_channels(config):
    layer = RedisChannelLayer(**config)
    try:
        await layer.send("trial", {"type": "hello"})
        return await layer.receive("trial")
    finally:
        await layer.close_pools()


@pytest.fixture
def clients(read, settings):
    def clients(url):
        given = read("services", REDIS_URL=url)
        settings.REDIS_URL, settings.CELERY_BROKER_URL = (
            given["REDIS_URL"],
            given["CELERY_BROKER_URL"],
        )
        return [
            through_celery,
            through_redis_py,
            lambda: asyncio.run(through_streams()),
            lambda: asyncio.run(through_channels(given["CHANNEL_LAYERS"]["default"]["CONFIG"])),
        ]

    return clients


@pytest.mark.parametrize(("user", "more"), [("", ""), ("agents", "&db=5&health_check_interval=30")])
def test_every_client_reaches_the_same_database_over_tls(server, clients, user, more):
    url, authority = server
    url = url.replace("//", f"//{user}").replace("%3B", ";")
    assert parse_redis_address(url).password == PASSWORD
    answers = [client() for client in clients(f"{url}?ssl_ca_certs={authority}{more}")]
    assert answers == [None, 1, 1, {"type": "hello"}]


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("no authority", "CERTIFICATE_VERIFY_FAILED"),
        ("another authority", "CERTIFICATE_VERIFY_FAILED"),
        ("another name", "Hostname mismatch"),
        ("another password", "invalid username-password"),
    ],
)
def test_no_client_goes_on_past_a_wrong_certificate_or_password(
    server, clients, tmp_path, fault, said
):
    url, authority = server
    trusting = f"{url}?ssl_ca_certs={authority}"
    faulty = {
        "no authority": url,
        "another authority": f"{url}?ssl_ca_certs={issue(tmp_path).authority}",
        "another name": trusting.replace("127.0.0.1", "localhost"),
        "another password": trusting.replace("word", "phrase", 1),
    }
    for client in clients(faulty[fault]):
        with pytest.raises((redis.RedisError, OperationalError), match=said):
            client()
