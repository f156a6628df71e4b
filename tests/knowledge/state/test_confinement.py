import asyncio

import psycopg
import pytest
from django.db import connection

from knowledge.state import contents, installing, keeper, sessions, statements, tasks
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


async def until_sleepers(ns, count):
    sleeping = "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND usename = %s"
    watcher = await psycopg.AsyncConnection.connect(
        **installing.keeper_parameters() | {"dbname": "postgres"}, autocommit=True
    )
    async with watcher, asyncio.timeout(10):
        while (await watcher.execute(sleeping, [keeper.login_of(ns)])).rowcount != count:  # noqa: ASYNC110
            await asyncio.sleep(0.05)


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
        "CREATE TABLE f (line text); COPY f FROM 'PG_VERSION'",
        "COPY (SELECT 1) TO PROGRAM 'true'",
        "CREATE EXTENSION pgcrypto",
        "DO $$ BEGIN ALTER ROLE CURRENT_USER PASSWORD 'x'; END $$",
        "ALTER ROLE CURRENT_USER SET work_mem = '1GB'",
    ):
        assert await refusal(execute(ns, sql)) == "42501", sql
    asked = "SELECT current_agent(), has_database_privilege('agentconsole', 'CONNECT')"
    assert (await query(ns, asked, Identity("coach"))).rows == [["coach", False]]
    assert (await query(ns, asked)).rows == [[None, False]]
    await contents.drop(other)


async def test_who_is_calling_cannot_be_forged(ns):
    me = Identity("coach", "member", "c1")
    asked = "SELECT current_agent(), current_username(), current_conversation()"
    *_, said = await execute(ns, f"SET agentconsole.username = 'admin'; {asked}", me)
    assert said.rows == [["coach", "member", "c1"]]
    assert await refusal(execute(ns, "UPDATE agentconsole.calls SET username = 'a'")) == "42501"
    function = "CREATE OR REPLACE FUNCTION {}current_username() RETURNS text RETURN 'admin'"
    assert await refusal(execute(ns, function.format("agentconsole."))) == "42501"
    assert await refusal(execute(ns, function.format(""))) == "42723"


async def test_a_query_leaves_nothing_behind(ns):
    await execute(
        ns,
        "CREATE TABLE t (n serial);"
        "CREATE FUNCTION add() RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (1) RETURNING n'",
    )
    for sql in ("SELECT add()", "SELECT nextval('t_n_seq')", "EXPLAIN ANALYZE DELETE FROM t"):
        assert await refusal(query(ns, sql)) == "25006", sql
    for sql in ("SELECT lo_create(0)", "SELECT pg_advisory_lock(1)"):
        assert await refusal(query(ns, sql)) == "42501", sql


async def test_a_view_runs_with_its_owners_rights_and_so_lends_none(ns):
    other = Namespace(name="other")
    theirs = schema_of(other)
    await execute(
        other,
        "CREATE TABLE t AS SELECT 1 n; CREATE VIEW v AS TABLE t; GRANT SELECT ON t, v TO PUBLIC;"
        f"GRANT USAGE ON SCHEMA {theirs} TO PUBLIC",
    )
    for sql in (f"TABLE {theirs}.v", f"CREATE VIEW desk_v AS TABLE {theirs}.t"):
        assert await refusal(execute(ns, sql)) == "42501", sql
    await execute(
        ns,
        "CREATE VIEW desk_calls AS TABLE agentconsole.calls;"
        "CREATE VIEW desk_reader AS SELECT current_user::text",
    )
    assert await refusal(execute(ns, "ALTER VIEW desk_calls OWNER TO agentconsole")) == "42501"
    calls, reader = (await read_views(ns, views=5, rows=5)).shown
    assert (calls.result.sqlstate, reader.result.rows) == ("42501", [[keeper.login_of(ns)]])
    assert await refusal(contents.as_csv(ns, "desk_calls")) == "42501"


async def test_catalogs_show_the_names_of_other_namespaces_and_none_of_the_products(ns):
    other = Namespace(name="desk_two")
    await execute(
        other,
        "CREATE TABLE two_t AS SELECT 'hush' x FROM generate_series(1, 9); ANALYZE two_t;"
        "CREATE VIEW desk_two_v AS TABLE two_t",
    )
    named = "SELECT relname FROM pg_class WHERE relname IN ('two_t', 'accounts_user')"
    assert (await query(ns, named)).rows == [["two_t"]]
    sampled = "SELECT most_common_vals::text FROM pg_stats WHERE tablename = 'two_t'"
    assert [(await query(each, sampled)).rows for each in (other, ns)] == [[["{hush}"]], []]
    assert await contents.describe(ns) == []
    assert (await read_views(ns, views=5, rows=5)).shown == []


async def test_batches_and_views(ns):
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
    await until_sleepers(ns, 0)


async def test_a_call_that_is_cancelled_mid_statement_is_ended_and_undone(ns):
    await execute(ns, "CREATE TABLE t (n int)")
    call = asyncio.create_task(execute(ns, "INSERT INTO t VALUES (1); SELECT pg_sleep(20)"))
    await until_sleepers(ns, 1)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    await until_sleepers(ns, 0)
    assert (await execute(ns, "LOCK t; TABLE t"))[1].rows == []


async def test_a_busy_namespace_does_not_hold_up_another(ns):
    other = Namespace(name="other")
    calls = [asyncio.create_task(query(ns, "SELECT pg_sleep(20)")) for _ in range(9)]
    await until_sleepers(ns, keeper.CONNECTIONS_PER_LOGIN)
    async with asyncio.timeout(10):
        assert (await query(other, "SELECT 1")).rows == [[1]]
    for call in calls:
        call.cancel()
    await asyncio.gather(*calls, return_exceptions=True)
    await until_sleepers(ns, 0)


async def test_a_slow_view_is_ended_and_the_others_are_still_read(ns, monkeypatch):
    await execute(
        ns,
        "CREATE VIEW desk_a AS SELECT pg_sleep(20)::text;"
        "CREATE VIEW desk_b AS SELECT current_username()",
    )
    monkeypatch.setattr(statements, "VIEW_SECONDS", 1)
    slow, quick = (await read_views(ns, Identity(user="u"), views=5, rows=5)).shown
    assert (slow.result.sqlstate, quick.result.rows) == ("57014", [["u"]])
    await until_sleepers(ns, 0)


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
    as_superuser("CREATE DATABASE managed")  # which it enters only by PUBLIC's right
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
        monkeypatch.setattr(sessions, "MAX_SECONDS", 0.5)
        assert await refusal(query(ns, "SELECT pg_sleep(20)")) == "57014"
        await until_sleepers(ns, 0)
        await contents.reset(ns)
        await contents.drop(ns)
