"""Sub-agents: a tree of runs, with one caller and one budget."""

import json
from decimal import Decimal

import pytest
from asgiref.sync import async_to_sync
from django.db.models.functions import Now

from agents.runs import leases
from agents.runs.events import ChildEvent
from agents.runs.models import Run
from agents.runs.opening import TurnRequest
from agents.runs.turns import start_turn
from core.errors import Conflict
from providers.budget import Inherited, LimitReached, RunBudget
from providers.calls import TextDelta, Usage
from providers.tools import invoke
from tests.support.product import until
from tests.support.scripted import ECHO, call, script
from tests.support.web import note_codes

USAGE = {"usage": {"input": 100, "output": 10}}


@pytest.fixture
def sums(world, mcp_server):
    return [{"server": world.server(mcp_server.url, "sums")}]


def lead_of(world, *children, then=ECHO, **keys):
    asking = {"calls": [[f"agent__{child}", {"question": "Well?"}] for child in children]}
    prompt = script(asking | USAGE, then | USAGE)
    return world.agent(prompt, sub_agents=list(dict.fromkeys(children)), **keys)


@async_to_sync
async def events_of(caller, request):
    return [event async for event in (await start_turn(caller, request)).feed.read()]


def test_a_child_runs_apart_and_is_reported_above(world, door, admin, sums, scripted, library):
    library.add("leave.txt", "Staff get twenty-eight days.", "/hr")
    steps = script(call("add", a=20, b=22) | USAGE | {"text": "Let me see."}, ECHO | USAGE)
    scout = world.agent(steps, tools=sums, scopes=["/hr"], summary="Does sums")
    run = door.run(admin, lead_of(world, lead_of(world, scout)), "Confidential.")
    middle = run["called_agents"][0]
    assert (run["called_agents"], run["called_tools"]) == ([middle, scout], ["add"])
    assert "42" in run["text"] and "Let me see" not in run["text"]
    assert (run["usage"]["output_tokens"], run["citations"][0]["source"]) == (60, "leave.txt")
    asked = [each["body"] for each in scripted.requests() if "messages" in each["body"]]
    assert "Confidential" not in json.dumps(asked[1:-1])
    assert "Does sums" in asked[1]["tools"][0]["function"]["description"]
    assert len(admin.listed(f"/conversations/{run['conversation']}/messages", "text")) == 2
    (child,) = admin.api("GET", f"/runs?parent={run['id']}")["results"]
    assert (child["agent"], child["parent_step"], child["status"]) == (middle, 2, "succeeded")
    assert admin.api("GET", f"/runs/{child['id']}")["called_agents"] == [scout]


def test_siblings_stream_side_by_side_past_the_time_of_a_tool(world, admin, scripted, monkeypatch):
    monkeypatch.setattr(invoke, "CALL_SECONDS", 0.01)
    child = world.agent(script({"words": 5, "delay_ms": 100}))
    events = events_of(admin.caller, TurnRequest(lead_of(world, child, child), "Go."))
    speakers = [e.step for e in events if isinstance(e, ChildEvent) and type(e.event) is TextDelta]
    assert speakers != sorted(speakers) and speakers != sorted(speakers, reverse=True)
    assert events[-1].text.count("w4") == 2


def test_a_child_serves_what_is_published_to_those_who_may_use_it(world, door, admin, member):
    child = world.agent(script({"text": "published"}))
    admin.api("POST", f"/agents/{child}/publish", {})
    world.edit(child, description=script({"text": "draft"}))
    lead = lead_of(world, child, visibility="public")
    assert "published" in door.run(admin, lead, "Go.")["text"]
    run = door.run(member, lead, "Go.")
    assert (run["called_agents"], note_codes(run)) == ([], ["sub_agent_unavailable"])
    assert child not in str(run["notes"]) and "published" not in run["text"]


def test_a_parents_editor_cannot_read_the_childs_run(world, door, author, member):
    child = world.agent("A secret prompt.", visibility="public")
    run = door.run(member, lead_of(world, child, by=author, visibility="public"), "Go.")
    below = Run.objects.get(parent=run["id"])
    assert "secret" not in str(author.api("GET", f"/runs/{run['id']}/context"))
    author.refused(404, "GET", f"/runs/{below.id}")
    member.refused(403, "GET", f"/runs/{below.id}/context")


def test_a_cycle_is_refused_by_name(world, door, admin, scripted):
    first = world.agent()
    second = lead_of(world, first)
    world.edit(first, description=script(call(second, question="On?"), ECHO), sub_agents=[second])
    run = door.run(admin, first, "Go.")
    assert note_codes(run)[0] == "delegation_cycle" and len(scripted.requests()) == 4
    assert f"{first} → {second} → {first}" in run["notes"][0]["message"]
    with pytest.raises(Conflict, match="cycle"):
        events_of(admin.caller, TurnRequest(first, "Go.", inherited=Inherited(("far", first))))


def test_past_the_depth_limit_an_agent_runs_without_its_children(world, door, admin, scripted):
    middle = world.agent(sub_agents=[world.agent()], limits={"depth": 9})
    run = door.run(admin, lead_of(world, middle, limits={"depth": 1}), "Go.")
    assert (run["called_agents"], note_codes(run)) == ([middle], ["depth_limit"])
    assert "tools" not in scripted.requests()[1]["body"]


@pytest.mark.parametrize(
    ("above", "below", "inherited", "calls"), [(3, 50, 99, 2), (50, 4, 99, 4), (50, 50, 2, 1)]
)
def test_steps_only_narrow(world, admin, sums, mcp_server, above, below, inherited, calls):
    child = world.agent(script(call("add", a=1, b=1)), tools=sums, limits={"steps": below})
    lead = lead_of(world, child, limits={"steps": above})
    events_of(admin.caller, TurnRequest(lead, "Go.", inherited=Inherited(steps=inherited)))
    assert len(mcp_server.calls) == calls


def test_a_tree_has_one_round_past_its_limit_however_many_children(world, door, admin, sums):
    children = [world.agent(script(call("add", a=1, b=1)), tools=sums) for _ in range(3)]
    run = door.run(admin, lead_of(world, *children, limits={"steps": 6}), "Go.")
    assert run["status"] == "succeeded" and "step_limit" in note_codes(run)
    assert len(world.scripted.requests()) == 7


def test_siblings_cannot_both_spend_the_last_tokens():
    tree = RunBudget(9, tokens=100, cost_usd=Decimal(1), depth=2)
    first, second = RunBudget(9, tokens=999, parent=tree), RunBudget(9, parent=tree)
    estimate = Usage(input_tokens=60)
    first.reserve(estimate)
    with pytest.raises(LimitReached, match="100 tokens"):
        second.reserve(estimate)
    first.settle(Usage(input_tokens=30, cost_usd=Decimal("0.25")), estimate)
    second.reserve(estimate)


def test_a_childs_trouble_is_a_note_under_its_name(world, door, admin, sums, scripted):
    bluffer = world.agent(script(call("divide", a=1, b=0), {"text": "Seven."}), tools=sums)
    broke = world.agent(limits={"tokens": 1}, retrieval={"mode": "auto"})
    run = door.run(admin, lead_of(world, bluffer, broke), "Go.")
    assert {note["code"]: note["message"].split(":")[0] for note in run["notes"]} == {
        "answered_after_failure": bluffer,
        "no_scopes": broke,
        "sub_agent_failed": broke,
    }
    assert run["status"] == "succeeded" and run["steps"][1]["result"] == "Seven."


@pytest.mark.parametrize(
    ("end", "statuses"),
    [
        ("cancel the root", {"cancelled"}),
        ("cancel the leaf", {"cancelled"}),
        ("crash", {"interrupted"}),
        ("time", {"failed", "cancelled"}),
    ],
)
def test_the_tree_ends_as_one(world, door, admin, scripted, end, statuses):
    leaf = world.agent(script({"words": 2000, "delay_ms": 50}))
    lead = lead_of(world, lead_of(world, leaf), limits={"seconds": 3 if end == "time" else 600})
    response = door.chat(admin, lead, "Go.", stream=True)
    until(lambda: len(scripted.requests()) == 3, 30)
    root = Run.objects.filter(parent=None)
    if end == "crash":
        root.update(lease_expires_at=Now())
        assert leases.interrupt_abandoned(Run.objects.all()) == 1
    elif end != "time":
        run = root.get() if end.endswith("root") else Run.objects.get(agent_name=leaf)
        assert admin.api("POST", f"/runs/{run.id}/cancel")["status"] == "cancelled"
    response.read()
    until(lambda: scripted.requests()[-1].get("abandoned"), 30)
    assert set(Run.objects.values_list("status", flat=True)) == statuses
    assert root.get().output_tokens >= 20
    asking = [run.steps[1] for run in Run.objects.exclude(agent_name=leaf)]
    assert [(step.status, bool(step.finished_at)) for step in asking] == [("failed", True)] * 2
