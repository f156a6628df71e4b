"""A built-in tool that loses its store says so, to the model and to people."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import connection
from redis import ConnectionError as RedisConnectionError

from agents.runs.delegation import opening
from agents.runs.retrieval import shelf
from core.errors import StorageUnavailable
from knowledge.catalog.storage import reading
from tests.support.outages import losing_connection
from tests.support.product import until
from tests.support.queries import records, stock
from tests.support.scripted import ECHO, call, script
from tests.support.web import note_codes

SEARCH = script(call("search", query="leave"), ECHO)
LOST = "failed because the database could not be reached."


def outages_in(run):
    assert run["status"] == "succeeded"
    return [note["message"] for note in run["notes"] if note["code"] == "tool_outage"]


@pytest.fixture
def searcher(world):
    return world.agent(scopes=["/hr"], retrieval={"mode": "tool"})


def test_a_search(searcher, door, admin, monkeypatch):
    monkeypatch.setattr(shelf, "passages_around", losing_connection(shelf.passages_around))
    run = door.run(admin, searcher, SEARCH)
    assert outages_in(run) == [f"search {LOST}"] and f"search {LOST}" in run["text"]


@pytest.mark.parametrize(
    ("error", "store"),
    [(RedisConnectionError("hush"), "Redis"), (StorageUnavailable("hush"), "the file storage")],
)
def test_the_other_stores(searcher, door, admin, monkeypatch, error, store):
    def away(*arguments):
        raise error

    monkeypatch.setattr(shelf, "passages_around", away)
    run = door.run(admin, searcher, SEARCH)
    assert outages_in(run) == [f"search failed because {store} could not be reached."]


def test_a_sub_agent_that_cannot_be_started(world, door, admin, monkeypatch):
    child = world.agent()
    monkeypatch.setattr(opening, "serve", losing_connection(opening.serve))
    run = door.run(admin, world.agent(sub_agents=[child]), script(call(child, question="Go"), ECHO))
    assert outages_in(run) == [f"agent__{child} {LOST}"]


def test_a_catalog_query_whose_error_is_the_drivers_own(world, door, admin, monkeypatch):
    stock(admin)
    opened = reading.reading

    @contextmanager
    def cut_off(*arguments, **options):
        with opened(*arguments, **options) as cursor:
            cursor.execute("SELECT pg_terminate_backend(pg_backend_pid())")
            yield cursor

    monkeypatch.setattr(reading, "reading", cut_off)
    query = {"query": records("venues.id", dataset="venues")}
    agent = world.agent(catalog=[{"source": "ops"}])
    run = door.run(admin, agent, script(call("run_query", **query), ECHO))
    assert outages_in(run) == [f"run_query {LOST}"]
    assert "database" in admin.refused(503, "POST", "/sources/ops/run_query", query)


@pytest.mark.full
def test_a_write_to_state_is_left_in_doubt_and_a_mistake_is_no_outage(world, door, admin):
    agent = world.agent(state={"namespace": "desk"})
    mistaken = door.run(admin, agent, script(call("db_query", sql="SELECT $1::int"), ECHO))
    assert "08P01" in mistaken["text"] and note_codes(mistaken) == []

    def end_the_sleeper():
        with connection.cursor() as cursor:
            sleepers = "pg_stat_activity WHERE query = 'SELECT pg_sleep(20)'"
            return cursor.execute(f"SELECT pg_terminate_backend(pid) FROM {sleepers}").fetchone()

    with ThreadPoolExecutor(1) as thread:
        slow = script(call("db_execute", sql="SELECT pg_sleep(20)"), ECHO)
        answered = thread.submit(door.chat, admin, agent, slow)
        until(end_the_sleeper)
    run = admin.api("GET", f"/runs/{answered.result().headers['X-Run-Id']}")
    assert outages_in(run) == [f"db_execute {LOST} It may still have taken effect."]
