"""State in each kind of run."""

import json

import pytest
from asgiref.sync import async_to_sync

from agents.models import Agent
from evals.models import Case, Suite
from knowledge.state import keeper
from knowledge.state.models import Namespace
from knowledge.state.results import Availability
from knowledge.state.statements import execute
from tests.support.scripted import ECHO, call, script
from tests.support.web import note_codes

TOOLS = ["db_execute", "db_query", "db_schema", "db_guide"]
INSERT = call("db_execute", sql="INSERT INTO log VALUES ('second')")


def sql(statements):
    return async_to_sync(execute)(Namespace.objects.get(name="desk"), statements)[-1].rows


@pytest.fixture
def desk(world):
    agent = world.agent(name="desk", state={"namespace": "desk"}, visibility="public")
    sql(
        "CREATE TABLE log AS SELECT 'first' note; CREATE VIEW desk_log AS TABLE log ORDER BY 1;"
        "CREATE TABLE desk_table (); CREATE MATERIALIZED VIEW desk_stale AS TABLE log"
    )
    return agent


@pytest.fixture
def shown(scripted):
    def shown():
        """The last request's system prompt, its later messages, and the names of its tools."""
        body = scripted.requests()[-1]["body"]
        system, *rest = (json.dumps(m["content"], ensure_ascii=False) for m in body["messages"])
        return system, rest, [tool["function"]["name"] for tool in body.get("tools", ())]

    return shown


def test_the_block_rides_with_the_newest_message_alone(desk, door, member, admin, shown):
    first = door.run(member, desk, script(INSERT, ECHO))
    assert json.loads(first["text"]) == [{"command": "INSERT 0 1"}]
    front = shown()[0]
    run = door.run(member, desk, "Hello", first["conversation"])
    system, (*earlier, newest), tools = shown()
    assert system == front and "namespace desk" in system and sorted(tools) == sorted(TOOLS)
    assert "| second |" in newest and "<agent-state" not in "".join(earlier)
    assert "desk_table" not in newest and "desk_stale" not in newest and not run["notes"]
    assert "| second |" in json.dumps(admin.api("GET", f"/runs/{run['id']}/context"))

    door.run(member, desk, "Hello", tool_choice="none")
    system, (newest,), tools = shown()
    assert "| second |" in newest and "db_" not in system and tools == []


def test_a_sub_agents_tools_know_who_is_calling(desk, world, door, member, shown):
    who = "SELECT current_agent(), current_username(), current_conversation()"
    calls = [["db_query", {"sql": who}], ["db_query", {"sql": "TABLE nope"}]]
    world.edit(desk, description=script({"calls": [*calls, ["db_schema", {}]]}, ECHO))
    lead = world.agent(
        script(call(desk, question="Go"), ECHO), sub_agents=[desk], visibility="public"
    )
    run = door.run(member, lead, "Go")
    assert f'[["desk", "member", "{run["conversation"]}"]]' in run["text"]
    assert '"sqlstate": "42P01"' in run["text"] and '"kind": "materialized"' in run["text"]
    asked = [json.dumps(each["body"]) for each in world.scripted.requests()]
    assert ["| first |" in body for body in asked] == [False, True, True, False]


def test_budgets_are_said_aloud_and_zero_reads_nothing(
    desk, world, door, admin, member, shown, monkeypatch
):
    sql("CREATE VIEW desk_a AS SELECT repeat('x', 99); CREATE VIEW desk_b AS SELECT 1 / 0")
    admin.api("PATCH", "/state-budget", {"views": 2, "chars": 5000})
    world.edit(desk, state={"chars": 60})
    report = member.api("GET", f"/context?agent={desk}")
    assert [note["message"] for note in report["notes"]] == [
        "The state budget of 60 characters cut desk_a.",
        "The state budget left out every view after the first 2.",
        "These views could not be read: desk_b.",
    ]
    assert ("state", "desk") in [(part["kind"], part["detail"]) for part in report["parts"]]
    assert door.run(member, desk, "Hello")["notes"] == report["notes"]

    admin.api("PATCH", "/state-budget", {"rows": 0})
    monkeypatch.setattr(keeper, "record", None)  # every session calls it
    assert door.run(member, desk, "Hello")["status"] == "succeeded"
    assert "<agent-state" not in shown()[1][0] and "db_query" in shown()[2]


def test_a_write_waits_for_approval_and_is_not_made_once_state_is_taken_away(
    desk, world, door, member, run_jobs, shown
):
    def approve(run):
        (approval,) = member.api("GET", "/approvals?status=pending")["results"]
        member.api("POST", f"/approvals/{approval['id']}/approve")
        run_jobs()
        return member.api("GET", f"/runs/{run['id']}")["status"]

    world.edit(desk, state={"approve": True})
    run = door.run(member, desk, script(call("db_query", sql="TABLE log"), INSERT, ECHO))
    assert run["status"] == "waiting" and sql("TABLE log") == [["first"]]
    began_with = shown()[1][0]
    assert approve(run) == "succeeded" and sql("TABLE log") == [["first"], ["second"]]
    assert shown()[1][0] == began_with

    run = door.run(member, desk, script(INSERT, ECHO))
    world.edit(desk, state=None)
    assert approve(run) == "succeeded" and len(sql("TABLE log")) == 2


def test_evals_and_replays_never_change_it(desk, world, door, admin, run_jobs, shown):
    def replay():
        started = admin.api("POST", f"/agents/{desk}/replays", {"last": 1})
        run_jobs()
        return admin.api("GET", f"/replays/{started['id']}")

    door.run(admin, desk, script(INSERT, ECHO))
    assert replay()["same"] == 1 and "namespace desk" in shown()[0]
    assert "| first |" in shown()[1][0] and "| second |" not in shown()[1][0]
    world.edit(desk, state={"rows": 1})
    assert "state_not_replayed" in note_codes(replay())

    agent = Agent.objects.get(name=desk)
    suite = Suite.objects.create(name="s", owner=admin.user, agent=agent, live_tools=["db_execute"])
    Case.objects.create(suite=suite, input=script(INSERT, ECHO), expected={"contains": ["x"]})
    admin.api("POST", "/suites/s/runs", {})
    run_jobs()
    assert "| first |" in shown()[1][0] and "not run" in shown()[1][-1]
    assert len(sql("TABLE log")) == 2

    world.edit(desk, state=None)
    assert replay()["diverged"] == 1 and "agent-state" not in str(shown())


def test_a_turn_goes_on_when_its_share_is_withdrawn_or_state_is_off(
    desk, world, door, admin, outsider, shown, monkeypatch
):
    reading = script(call("db_query", sql="TABLE log"), ECHO)
    admin.api("PATCH", "/namespaces/desk", {"shared_with": ["outsider"]})
    guest = world.agent(by=outsider, state={"namespace": "desk"})
    assert "first" in door.run(outsider, guest, reading)["text"]
    admin.api("PATCH", "/namespaces/desk", {"shared_with": []})
    run = door.run(outsider, guest, reading)
    assert "not shared" in run["text"] and "first" not in str(shown())
    assert note_codes(run) == ["state_unavailable"]

    monkeypatch.setattr(keeper, "availability", lambda: Availability(False, "No.", "ALTER ROLE"))
    run = door.run(admin, desk, reading)
    assert "state_off" in run["text"] and "could not be read" in shown()[1][0]
    assert "ALTER ROLE" not in json.dumps(run)
