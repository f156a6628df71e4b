import asyncio

import psycopg
import pytest
from django.db import connection

from knowledge.state import contents, installing, keeper, sessions, tasks
from knowledge.state.keeper import schema_of
from knowledge.state.models import Namespace
from knowledge.state.results import Identity, SqlError
from knowledge.state.statements import execute, query, read_views
from knowledge.state.values import as_json


@pytest.fixture
def ns(postgres_server):
    return Namespace(name="desk")


async def refusal(call):
    with pytest.raises(SqlError) as caught:
        await call
    return caught.value.sqlstate


async def test_a_login_is_confined(ns):
    other = Namespace(name="other")
    await asyncio.gather(execute(other, "CREATE TABLE t (n int)"), query(other, "SELECT 1"))
    for sql in (
        f"RESET ROLE; TABLE {schema_of(other)}.t",
        "SET ROLE agentconsole",
        "TABLE agentconsole.calls",
        "CREATE TEMP TABLE t (n int)",
        "SELECT set_config('a.b', 'c', false)",
        "SELECT lo_create(0)",
        "SELECT pg_advisory_lock(1)",
        "SELECT pg_notify('a', 'b')",
        "SELECT query_to_xml('SELECT 1', true, true, '')",
        "SELECT pg_cancel_backend(pg_backend_pid())",
        "SELECT pg_read_file('PG_VERSION')",
        "DO $$ BEGIN ALTER ROLE CURRENT_USER PASSWORD 'x'; END $$",
        "ALTER ROLE CURRENT_USER SET work_mem = '1GB'",
    ):
        assert await refusal(execute(ns, sql)) == "42501", sql
    asked = "SELECT current_agent(), has_database_privilege('agentconsole', 'CONNECT')"
    assert (await query(ns, asked, Identity("coach"))).rows == [["coach", False]]
    assert (await query(ns, asked)).rows == [[None, False]]
    await contents.drop(other)


async def test_batches_views_and_exports(ns):
    await execute(
        ns,
        "BEGIN; CREATE TABLE t AS SELECT 1.10 n, ARRAY['a;\"', NULL] a, 'infinity'::date d,"
        " '2026-01-02 03:04Z'::timestamptz t; CREATE VIEW desk_a AS SELECT 1 / (n - n) FROM t;"
        "CREATE VIEW desk_b AS TABLE t; COMMIT",
    )
    for sql in ("DELETE FROM t; /* /* */ */ COMMIT; SELECT 1", "DO $$ BEGIN COMMIT; END $$"):
        assert await refusal(execute(ns, sql)) == "2D000"
    assert await refusal(query(ns, "SELECT 1; DELETE FROM t")) == "42601"
    assert await refusal(query(ns, "DELETE FROM t")) == "25006"
    broken, sound = (await read_views(ns, views=5, rows=5)).shown
    assert broken.result.sqlstate == "22012"
    shown = '[[1.10, ["a;\\"", null], "infinity", "2026-01-02T03:04:00.000Z"]]'
    assert as_json(sound.result.rows) == shown
    assert [row async for row in contents.export(ns, "t")][1:] == sound.result.rows
    await contents.reset(ns)
    assert await contents.describe(ns) == []


async def test_limits(ns, settings, monkeypatch):
    assert (await query(ns, "SELECT generate_series(1, 1000000000)", rows=2)).more
    settings.STATE_MAX_BYTES = 50_000
    assert (
        await refusal(execute(ns, "CREATE TABLE t AS SELECT generate_series(1, 9999)")) == "53100"
    )
    assert await refusal(query(ns, "SELECT repeat('x', 100000000)")) == "54000"
    with monkeypatch.context() as patch:
        patch.setattr(sessions, "MAX_SECONDS", 0.5)
        stubborn = """SET statement_timeout = 0; DO $$ BEGIN LOOP BEGIN PERFORM pg_sleep(9);
            EXCEPTION WHEN query_canceled THEN END; END LOOP; END $$"""
        assert await refusal(execute(ns, stubborn)) == "57014"
    sleeping = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    async with asyncio.timeout(5):
        while (await query(ns, sleeping)).rows:  # noqa: ASYNC110
            await asyncio.sleep(0.05)


def test_the_watchdog_ends_a_session_that_nobody_tends(ns, db, monkeypatch):
    keeper.require_on()
    keeper.provide(ns)
    with psycopg.connect(**installing.keeper_parameters() | {"user": keeper.login_of(ns)}) as left:
        monkeypatch.setattr(sessions, "MAX_SECONDS", -60)
        tasks.end_overdue_sessions()
        with pytest.raises(psycopg.OperationalError):
            left.execute("SELECT pg_sleep(5)")


async def test_a_role_that_is_no_superuser_is_told_what_to_grant(ns, monkeypatch):
    root = installing.product_parameters() | {"autocommit": True}

    def as_superuser(sql, dbname="postgres"):
        with psycopg.connect(**root | {"dbname": dbname}) as superuser:
            superuser.execute(sql)

    as_superuser("CREATE ROLE managed LOGIN")
    as_superuser("CREATE DATABASE managed OWNER managed")
    monkeypatch.setitem(connection.settings_dict, "NAME", "managed")
    monkeypatch.setitem(connection.settings_dict, "USER", "managed")
    remedy = installing.install().remedy
    assert remedy == "ALTER ROLE managed CREATEROLE CREATEDB;"
    as_superuser(remedy)
    remedy = installing.install().remedy
    assert "set_config" in remedy
    as_superuser(remedy, "managed_state")
    pool = keeper._pool.__wrapped__()
    monkeypatch.setattr(keeper, "_pool", lambda: pool)
    with pool:
        await execute(ns, "CREATE TABLE t (n int)")
        assert (await query(ns, "SELECT current_username()", Identity(user="u"))).rows == [["u"]]
        await contents.reset(ns)
        await contents.drop(ns)
