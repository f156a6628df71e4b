import json
from dataclasses import replace

import pytest
from asgiref.sync import async_to_sync
from django.db import connection
from django.db.models.functions import Now

from agents import handlers
from agents.runs.actions.targets import arguments_for
from agents.runs.opening import TurnRequest
from agents.runs.turns import start_turn
from agents.services.contracts import action_targets
from core.jobs.models import Job
from core.jobs.sweeping import take_back_abandoned
from providers.tools.tool import Mode
from tests.support.console import words
from tests.support.scripted import script

OUTPUT = {"fact": "it's 100% <b>so</b>", "sure": True}
ANSWER = script({"text": json.dumps(OUTPUT)})
CONTRACT = {"properties": {"fact": {"type": "string"}, "sure": {"type": "boolean"}}}
FUNCTION = "Keep\"; it's 100%s"
PACKAGE = """
from agentconsole.handlers import handler

events, faults = [], []

@handler("note")
def note(event):
    events.append(event)
    if faults:
        raise faults.pop()
    return {"noted": len(events)}
"""


def chained(world, kind, target):
    action = {"kind": kind, "target": target}
    return world.agent(**CONTRACT, chained_action=action, visibility="public")


def event_of(run):
    ids = {"run": run["id"], "conversation": run["conversation"]}
    return {**ids, "agent": run["agent"], "output": OUTPUT}


def action_of(person, run):
    return person.api("GET", f"/runs/{run['id']}/action")


def execute(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Installed as pip would leave it, beside one that is broken."""
    name = f"notes_{tmp_path.name}"
    (tmp_path / f"{name}.py").write_text(PACKAGE)
    (info := tmp_path / "notes-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: notes\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[agentconsole.handlers]\na = gone\nb = {name}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(handlers, "_HANDLERS", {})
    handlers._load_packages.cache_clear()
    handlers.installed_handlers()
    return __import__(name)


@pytest.fixture
def define(transactional_db):
    def define(then):
        execute(f"""CREATE OR REPLACE FUNCTION shop."Keep""; it's 100%s"(event jsonb)
            RETURNS void LANGUAGE plpgsql AS $$
            BEGIN INSERT INTO shop.kept VALUES (event); {then}; END $$""")

    execute("CREATE SCHEMA shop CREATE TABLE kept (event jsonb)")
    yield define
    execute("DROP SCHEMA shop CASCADE")


def test_a_tool_fires_once_and_only_after_a_live_success(world, door, member, mcp_server, run_jobs):
    server = world.server(mcp_server.url)
    agent = chained(world, "tool", f"{server}.remember")

    async def evaluate(request):
        return await (await start_turn(caller, replace(request, mode=Mode.EVAL))).ended

    caller = member.caller
    assert async_to_sync(evaluate)(TurnRequest(agent, ANSWER)).output == OUTPUT
    assert door.run(member, agent, ANSWER, tool_choice="none")["action"] is None
    assert door.run(member, agent, "Not JSON, please.")["action"] is None
    run = door.run(member, agent, ANSWER)
    assert (run["action"]["status"], Job.objects.get().owner) == ("queued", member.user)
    run_jobs()
    Job.objects.update(status="queued")  # as if its worker had died just before saying so
    run_jobs()
    assert mcp_server.calls == [("remember", {"fact": OUTPUT["fact"]})]
    assert action_of(member, run)["result"] == f"remembered {OUTPUT['fact']}"
    member.refused(409, "POST", f"/runs/{run['id']}/action/retry")

    for tool, said in [("add", "'a' is a required property"), ("gone", "does not offer")]:
        world.edit(agent, chained_action={"kind": "tool", "target": f"{server}.{tool}"})
        run = door.run(member, agent, ANSWER)
        run_jobs()
        assert said in action_of(member, run)["error"]["message"]


def test_a_tool_gets_what_it_names():
    event = {"run": "r", "conversation": "c", "agent": "a", "output": {"part": 7, "run": "mine"}}

    def given(*names):
        return arguments_for({"properties": dict.fromkeys(names, True)}, event)

    assert given() == given(*event) == event
    assert given("output", "part") == {"output": event["output"]}
    assert given("part", "run", "count") == {"part": 7, "run": "r"}
    assert arguments_for({"additionalProperties": False}, event) == {}


def test_a_handlers_failure_waits_for_a_person(
    world, door, admin, member, outsider, package, run_jobs
):
    agent = chained(world, "handler", "note")
    unknown = {"chained_action": {"kind": "handler", "target": "os.system"}}
    assert "chained_action" in admin.refused(400, "PUT", f"/agents/{agent}/document", unknown)
    package.faults += [KeyError("a secret"), ValueError("The ledger is closed.")]
    run = door.run(member, agent, ANSWER)
    retry, page = f"/runs/{run['id']}/action/retry", f"/admin/runs/run/{run['id']}"
    assert (run_jobs(), run_jobs(delayed=True)) == (1, 0)
    assert member.api("GET", f"/runs/{run['id']}")["status"] == "succeeded"
    assert "The ledger is closed." in words(admin.browser.get(f"{page}/change/"))

    outsider.refused(404, "POST", retry)
    admin.browser.post(f"{page}/retry-action/")
    member.refused(409, "POST", retry)
    member.refused(409, "POST", f"/jobs/{Job.objects.last().id}/retry")
    assert Job.objects.first().owner == member.user
    run_jobs()
    said = action_of(member, run)["error"]["message"]
    assert "KeyError" in said and "secret" not in said

    assert member.api("POST", retry)["status"] == "queued"
    run_jobs()
    action = action_of(member, run)
    assert (action["result"], action["error"], action["retries"]) == ('{"noted": 3}', None, 2)
    assert package.events == [event_of(run)] * 3


def test_an_action_in_doubt_is_not_repeated_by_itself(world, door, member, package, run_jobs):
    run = door.run(member, chained(world, "handler", "note"), ANSWER)
    package.faults.append(SystemExit())
    with pytest.raises(SystemExit):
        run_jobs()
    Job.objects.update(lease_until=Now())
    take_back_abandoned()
    assert (run_jobs(delayed=True), run_jobs(delayed=True), len(package.events)) == (1, 0, 1)
    action = action_of(member, run)
    assert (action["status"], action["error"]["code"]) == ("interrupted", "action_in_doubt")
    member.api("POST", f"/jobs/{Job.objects.get().id}/retry")
    run_jobs()
    assert action_of(member, run)["status"] == "succeeded"


def test_a_function_fires_while_an_admin_allows_it(
    world, door, admin, author, member, define, run_jobs
):
    define("RAISE 'No stock.'")
    name, agent = f"shop.{FUNCTION}", world.agent(**CONTRACT, visibility="public")
    keys = {"chained_action": {"kind": "pg_function", "target": name}}
    assert "No admin has allowed" in admin.refused(400, "PUT", f"/agents/{agent}/document", keys)
    author.refused(403, "POST", "/pg-functions", {"name": name})
    assert "no function" in admin.refused(400, "POST", "/pg-functions", {"name": "pg_catalog.now"})
    admin.api("POST", "/pg-functions", {"name": name, "timeout_seconds": 1})
    assert action_targets(author.caller)["pg_function"] == author.listed("/pg-functions") == [name]
    assert member.listed("/pg-functions") == []
    world.edit(agent, **keys)
    run = door.run(member, agent, ANSWER)

    for said, mended in [("No stock.", "PERFORM pg_sleep(60)"), ("statement timeout", "NULL")]:
        run_jobs()
        assert said in action_of(member, run)["error"]["message"]
        define(mended)
        member.api("POST", f"/runs/{run['id']}/action/retry")
    run_jobs()
    assert action_of(member, run)["status"] == "succeeded"

    later = door.run(member, agent, ANSWER)
    admin.api("DELETE", "/pg-functions/shop.Keep%22%3B%20it's%20100%25s")
    run_jobs()
    assert "No admin has allowed" in action_of(member, later)["error"]["message"]
    assert [json.loads(row[0]) for row in execute("TABLE shop.kept")] == [event_of(run)]
