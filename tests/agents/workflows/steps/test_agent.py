import json

import pytest
from django.db.models.functions import Now

from agents.runs.models import Run
from agents.runs.tasks import interrupt_abandoned_runs
from agents.workflows.models import Attempt
from core.jobs.models import Job
from providers import gateway
from tests.support.scripted import ECHO, call, script, without_time

REMEMBER = call("remember", fact="A")


@pytest.fixture(autouse=True)
def no_retries_in_the_gateway(monkeypatch):
    monkeypatch.setattr(gateway, "ATTEMPTS", 1)


@pytest.fixture
def tools(world, mcp_server):
    return {"server": world.server(mcp_server.url)}


def asked_in(request):
    messages = request["body"]["messages"]
    return [without_time(each["content"]) for each in messages if each["role"] == "user"]


def test_only_steps_that_name_a_conversation_share_it(studio, world, scripted, admin):
    model = world.model(input_usd_per_million=1, output_usd_per_million=1)
    verdict = {"text": '{"urgent": true}', "usage": {"input": 90, "output": 10}}
    triage = world.agent(script(verdict), model=model, properties={"urgent": {"type": "boolean"}})
    desk = {"agent": world.agent(model=model)}
    run = studio.run(
        {"id": "a", "agent": triage, "input": "Sort {{run.part}}", "conversation": "case"},
        {"id": "b", "needs": "a", **desk, "input": "{{steps.a.result}}"},
        {"id": "c", "needs": "b", **desk, "input": "Reply", "conversation": "case"},
        part="A-114",
    )
    assert [step["result"] for step in run["steps"].values()] == [{"urgent": True}, "ok", "ok"]
    assert list(map(asked_in, scripted.requests())) == [
        ["Sort A-114"],
        ['{"urgent": true}'],
        ["Sort A-114", "Reply"],
    ]
    assert admin.listed("/conversations", "id") == []
    Run.objects.all().delete()
    assert float(Attempt.objects.get(step="a").cost_usd) == 0.0001


def test_a_step_sees_the_state_that_an_earlier_one_wrote(studio, world, scripted):
    keeper = {"agent": world.agent(state={"namespace": "desk"})}
    view = "CREATE VIEW desk_log AS SELECT 'high water' AS note"
    writing = script(call("db_execute", sql=view), ECHO)
    run = studio.run(
        {"id": "a", **keeper, "input": writing}, {"id": "b", "needs": "a", **keeper, "input": "Hi"}
    )
    assert run["error"] is None
    assert "| high water |" in json.dumps(asked_in(scripted.requests()[-1]))


def test_a_step_waits_for_approval_and_the_next_for_its_conversation(
    studio, world, tools, mcp_server
):
    keeper = world.agent(script(REMEMBER, ECHO), tools=[tools | {"approve": ["remember"]}])
    run = studio.run(
        {"id": "a", "agent": keeper, "input": "Note it", "conversation": "case"},
        {"id": "b", "agent": world.agent(), "input": "And?", "conversation": "case"},
    )
    assert [run["status"], *(step["status"] for step in run["steps"].values())] == ["waiting"] * 3
    assert not Job.objects.unfinished().exists() and mcp_server.calls == []
    studio.decide("approve")
    steps = studio.settled(run)["steps"]
    assert "remembered A" in steps["a"]["result"] and steps["b"]["result"] == "ok"
    assert [step["attempts"] for step in steps.values()] == [1, 1] and len(mcp_server.calls) == 1
    assert Run.objects.values("conversation").order_by().distinct().count() == 1

    cancelled = studio.order("cancel", studio.run({"id": "a", "agent": keeper, "input": "Again"}))
    assert (cancelled["status"], Run.objects.first().status) == ("cancelled", "cancelled")
    assert studio.pending() == []


def test_only_a_passing_error_is_retried_and_its_question_is_not_doubled(studio, world, scripted):
    flaky = world.agent(script({"status": 503, "times": 1, "text": "Back."}))
    steps = studio.run(
        {"id": "key", "agent": world.agent(model=world.model("fail-401")), "input": "Go"},
        {"id": "flaky", "agent": flaky, "input": "Once", "conversation": "case"},
    )["steps"]
    assert (steps["key"]["attempts"], steps["key"]["error"]["code"]) == (1, "provider_auth")
    assert (steps["flaky"]["attempts"], steps["flaky"]["result"]) == (2, "Back.")
    assert asked_in(scripted.requests()[-1]) == ["Once"]


@pytest.mark.parametrize(("keys", "calls"), [({}, 1), ({"safe_to_repeat": True, "retries": 1}, 2)])
def test_a_run_that_called_tools_is_not_repeated_unless_that_is_safe(
    studio, world, tools, mcp_server, keys, calls
):
    agent = world.agent(script(REMEMBER, {"status": 503}), tools=[tools])
    run = studio.run({"id": "a", "agent": agent, "input": "Go", **keys})
    assert (run["error"]["code"], len(mcp_server.calls)) == ("in_doubt", calls)
    studio.order("retry", run)
    assert len(mcp_server.calls) == 2 * calls


@pytest.mark.parametrize(
    ("asked", "attempts", "code"),
    [(call("lookup"), 2, "provider_unavailable"), (REMEMBER, 1, "in_doubt")],
)
def test_only_a_call_that_may_write_leaves_it_in_doubt_and_a_sub_agents_counts(
    studio, world, tools, mcp_server, asked, attempts, code
):
    child = world.agent(script(asked, ECHO), tools=[tools])
    asking = call(f"agent__{child}", question="Go")
    agent = world.agent(script(asking, {"status": 503}), sub_agents=[child])
    step = studio.run({"id": "a", "agent": agent, "input": "Go", "retries": 1})["steps"]["a"]
    assert (step["attempts"], step["error"]["code"]) == (attempts, code)
    assert len(mcp_server.calls) == attempts


def test_a_timeout_after_a_call_does_not_repeat_it(studio, world, tools, mcp_server, monkeypatch):
    monkeypatch.setattr("agents.runs.unattended.JOB_CHECK_SECONDS", 0.02)
    monkeypatch.setattr(
        "agents.workflows.engine.running.RunningStep.seconds_left",
        property(lambda step: 0 if _runs_out(mcp_server) else 60),
    )
    agent = world.agent(script(REMEMBER, {"text": "Late.", "wait_ms": 30_000}), tools=[tools])
    run = studio.run({"id": "a", "agent": agent, "input": "Go"})
    assert [each.error["code"] for each in Attempt.objects.all()] == ["timeout", "in_doubt"]
    assert (run["status"], Run.objects.get().status) == ("failed", "cancelled")


def _runs_out(mcp_server):
    return mcp_server.calls and Attempt.objects.filter(number=1).update(deadline=Now())


def test_a_lost_worker_before_any_call_costs_one_attempt(studio, world, monkeypatch):
    def die(step, turn):
        Run.objects.filter(id=turn.run_id).update(lease_expires_at=Now())

    with monkeypatch.context() as patched:
        patched.setattr("agents.workflows.steps.agent.run_to_end", die)
        run = studio.run({"id": "a", "agent": world.agent(), "input": "Go", "conversation": "c"})
    interrupt_abandoned_runs()
    step = studio.settled(run)["steps"]["a"]
    assert (step["result"], step["attempts"]) == ("ok", 2)


def test_the_agent_is_checked_when_saved_and_for_whoever_runs_it(studio, world, author, member):
    mine, hidden = world.agent(by=author, visibility="private"), world.agent(visibility="private")
    writer = studio.of(author)
    for step, said in [
        ({"agent": hidden, "input": "Go"}, "There is no agent"),
        ({"agent": f"{mine}@9", "input": "Go"}, "There is no agent"),
        ({"agent": "{{run.who}}", "input": "Go"}, "Write the name out"),
        ({"agent": mine}, "steps[0].input"),
    ]:
        assert said in writer.refusal({"id": "a", **step})
    name = writer.save({"id": "a", "agent": mine, "input": "Go"}, organization="meridian")
    run = studio.settled(studio.of(member).start(name))
    assert run["steps"]["a"]["attempts"] == 1 and "There is no agent" in json.dumps(run["error"])
