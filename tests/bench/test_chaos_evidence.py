"""The chaos run's queries find what they look for, in rows that the product wrote."""

import pytest
from django.db import connection

from agents.runs.models import Run
from agents.runs.retrieval import shelf
from agents.spending import reserving
from bench.chaos.evidence import Answer, Evidence, Indexed, unfinished
from bench.chaos.ledger import Ledger
from bench.chaos.sabotage import sabotage
from evals.models import Trial
from tests.support.outages import losing_connection
from tests.support.scripted import ECHO, call, script

pytestmark = pytest.mark.full


def read():
    connection.ensure_connection()
    (evidence := Evidence(Ledger())).read(connection.connection)
    return evidence


def test_each_kind_of_unfinished_work_is_found(world, door, admin, library, studio, mcp_server):
    def kinds():
        return {name.rpartition(" ")[0] for name in unfinished(connection.connection)}

    tools = [{"server": world.server(mcp_server.url), "approve": ["add"]}]
    agent = world.agent(tools=tools)
    door.run(admin, agent, "Hello")
    assert kinds() == set()
    door.chat(admin, agent, script(call("add", a=1, b=2), ECHO))
    assert kinds() == {"run", "approval"}
    studio.start(studio.save({"id": "pause", "wait": 600}))
    studio.run_jobs()
    library.upload("late.txt", "Late", "/hr")
    admin.api("POST", "/suites", {"name": "late", "agent": agent})
    admin.api("POST", "/suites/late/cases", [{"input": "Hi", "expected": {"answer": "ok"}}])
    admin.api("POST", "/suites/late/runs", {})
    later = {"job", "version", "eval run", "workflow run", "workflow attempt"}
    assert kinds() == {"run", "approval"} | later


def test_a_reservation_that_was_never_settled_is_found(world, door, admin, monkeypatch):
    agent = world.agent(model=world.model(input_usd_per_million="1", output_usd_per_million="1"))
    admin.api("POST", "/budgets", {"agent": agent, "limit_usd": "1", "period": "month"})
    unlucky = losing_connection(reserving.reserve, once_it_has_run=True)
    monkeypatch.setattr(reserving, "reserve", unlucky)
    door.chat(admin, agent, "Hello")
    assert [name.split()[0] for name in unfinished(connection.connection)] == ["reservation"]


def test_an_answer_that_sabotage_cut_is_read_as_stored(world, door, admin):
    agent = world.agent()
    sabotage(connection.connection)
    try:
        run = door.run(admin, agent, "Hello")
    finally:
        connection.connection.execute("DROP FUNCTION sabotage CASCADE")
    assert read().answers == {run["id"]: Answer("succeeded", "ok", ["o"])}


def test_a_document_that_is_short_of_its_index_is_counted_so(library):
    id = library.add("last.txt", "The last", "/hr")["id"]
    assert read().indexed == {id: Indexed(1, 1, 1, 1, 1)}
    connection.connection.execute("DELETE FROM search_vector; DELETE FROM search_posting")
    assert read().indexed == {id: Indexed(1, 1, 1, 0, 0)}


def test_a_tool_that_failed_is_found_unless_the_run_notes_an_outage(
    world, door, admin, monkeypatch
):
    agent = world.agent(scopes=["/hr"], retrieval={"mode": "tool"})
    monkeypatch.setattr(shelf, "passages_around", losing_connection(shelf.passages_around))
    id = door.run(admin, agent, script(call("search", query="leave"), ECHO))["id"]
    assert (read().is_noted, read().blamed, read().went_well[id]) == ({id: True}, [], False)
    Run.objects.update(notes=[{"code": "tool_broken", "message": "It failed."}])
    assert (read().is_noted, read().blamed) == ({id: False}, [f"run {id}"])
    Run.objects.update(notes=[], error={"code": "internal_error"})
    assert read().blamed == [f"run {id}"]


def test_a_trial_that_scored_an_outage_is_found(world, admin, run_jobs, door):
    admin.api("POST", "/suites", {"name": "one", "agent": world.agent()})
    admin.api("POST", "/suites/one/cases", [{"input": "Hi", "expected": {"answer": "ok"}}])
    admin.api("POST", "/suites/one/runs", {})
    run_jobs()
    assert read().blamed == []
    Trial.objects.update(error={"code": "interrupted"})
    assert read().blamed == [f"trial {Trial.objects.get().id}"]
