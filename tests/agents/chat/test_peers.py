"""A tree of agents that spans /mcp. This deployment is its own far side, over real HTTP."""

import pytest

from agents.runs.models import Run
from providers.tools.mcp.peers import RUN, TREE, Spent, inherit
from tests.agents.chat.test_mcp import ask
from tests.support.mcp_server import serve
from tests.support.scripted import ECHO, call, script
from tests.support.web import note_codes

USAGE = {"usage": {"input": 100, "output": 10}}


@pytest.fixture
def far(door, world, admin):
    """Binds agents through /mcp."""

    def bind(*agents, **fields):
        server = world.server(f"{door.url}/mcp", **{"serves_agents": True, **fields})
        admin.api("PUT", f"/servers/{server}/auth", {"token": admin.token})
        return [{"server": server, "tools": [f"agent__{name}" for name in agents]}]

    return bind


def asking(agent):
    return script(call(f"agent__{agent}", question="Well?") | USAGE, ECHO | USAGE)


def test_what_the_far_side_did_counts_only_if_it_is_flagged(door, world, admin, far, mcp_server):
    tools = [{"server": world.server(mcp_server.url), "tools": ["add", "gone"]}]
    world.agent(script(call("add", a=2, b=3) | USAGE, ECHO | USAGE), name="leaf", tools=tools)
    world.agent(asking("leaf"), name="middle", sub_agents=["leaf"])

    run = door.run(admin, world.agent(asking("middle"), tools=far("middle")), "Go")
    assert "5" in run["text"] and run["usage"]["input_tokens"] == 600
    assert (run["called_agents"], run["called_tools"]) == (["middle", "leaf"], ["add"])
    (note,) = run["notes"]
    assert note["code"] == "tool_missing" and note["message"].startswith("middle: leaf: ")

    unflagged = far("middle", serves_agents=False, name="agents")
    run = door.run(admin, world.agent(asking("middle"), tools=unflagged, limits={"depth": 0}), "Go")
    assert "5" in run["text"] and run["usage"]["input_tokens"] == 200
    assert (run["called_agents"], run["called_tools"], run["notes"]) == ([], ["agent__middle"], [])


def test_a_cycle_is_refused_by_name_and_a_namesake_is_no_cycle(door, world, admin, far):
    world.agent(asking("pong"), name="ping", tools=far("pong"))
    world.agent(asking("ping"), name="pong", tools=far("ping"))
    run = door.run(admin, "ping", "Go")
    assert run["status"] == "succeeded" and "delegation_cycle" in note_codes(run)
    assert Run.objects.count() == 2 and run["called_agents"] == ["pong"]
    namesake = {TREE: {"path": ["plain/0123456789ab"]}}
    assert not ask(door, admin, world.agent(name="plain"), "Hello?", meta=namesake).is_error


def test_the_depth_holds_across_it(door, world, admin, far):
    world.agent(name="third")
    world.agent(name="second", tools=far("third"))
    first = world.agent(asking("second"), tools=far("second"), limits={"depth": 1})
    run = door.run(admin, first, "Go")
    assert note_codes(run) == ["depth_limit"] and run["notes"][0]["message"].startswith("second")
    assert not world.scripted.requests()[1]["body"].get("tools")


def test_agents_called_at_once_share_what_is_left(door, world, admin, far, mcp_server):
    tools = [{"server": world.server(mcp_server.url)}]
    names = [world.agent(script(call("add", a=1, b=1)), tools=tools) for _ in range(2)]
    both = {"calls": [[f"agent__{name}", {"question": "Well?"}] for name in names]}
    door.run(admin, world.agent(script(both, ECHO), tools=far(*names), limits={"steps": 8}), "Go")
    assert (len(mcp_server.calls), len(world.scripted.requests())) == (4, 8)


def test_the_far_side_spends_the_trees_steps(door, world, admin, far, mcp_server):
    tools = [{"server": world.server(mcp_server.url)}]
    world.agent(script(call("add", a=1, b=1)), name="restless", tools=tools)
    run = door.run(
        admin, world.agent(asking("restless"), tools=far("restless"), limits={"steps": 4}), "Go"
    )
    assert "step_limit" in note_codes(run) and len(world.scripted.requests()) == 5
    assert "The run reached its limit of 4 steps." in [note["message"] for note in run["notes"]]
    lead = world.agent(asking("restless"), tools=far("restless"), limits={"steps": 1})
    run = door.run(admin, lead, "Go")
    assert "Too few steps" in run["steps"][1]["result"] and run["called_agents"] == []


def test_a_share_is_forfeited_by_a_timeout_even_across_a_wait(
    door, world, admin, far, mcp_server, run_jobs
):
    slow = world.agent(script({"words": 2000, "delay_ms": 50}))
    sums = {"server": world.server(mcp_server.url), "approve": ["remember"]}
    first = [[f"agent__{slow}", {"question": "Well?"}], ["remember", {"fact": "A"}]]
    steps = script({"calls": [*first, ["add", {"a": 1, "b": 1}]]}, {"text": "Done."})
    lead = world.agent(steps, tools=[*far(slow, timeout_seconds=1), sums])
    run = door.run(admin, lead, "Go")
    assert (run["status"], note_codes(run)) == ("waiting", ["usage_unreported"])
    assert mcp_server.calls == [("add", {"a": 1, "b": 1})]  # it took its step before the share
    admin.api("POST", f"/approvals/{admin.listed('/approvals', 'id')[0]}/approve")
    run_jobs()
    run = admin.api("GET", f"/runs/{run['id']}")
    assert (run["text"], note_codes(run)) == ("Done.", ["usage_unreported", "step_limit"])


def test_a_share_is_forfeited_if_its_caller_is_stopped_or_its_run_waits(
    door, world, admin, far, mcp_server
):
    slow = world.agent(script({"words": 2000, "delay_ms": 50}))
    hasty = world.agent(asking(slow), tools=far(slow), limits={"seconds": 1})
    run = door.run(admin, world.agent(asking(hasty), sub_agents=[hasty]), "Go")
    assert set(note_codes(run)) == {"usage_unreported", "sub_agent_failed", "step_limit"}

    sums = {"server": world.server(mcp_server.url), "approve": ["remember"]}
    careful = world.agent(script(call("remember", fact="A")), tools=[sums])
    run = door.run(admin, world.agent(asking(careful), tools=far(careful)), "Go")
    assert (note_codes(run), run["called_tools"]) == (["sub_agent_waiting", "step_limit"], [])


def test_a_caller_can_only_narrow_the_limits(door, world, admin):
    roomy, tight = world.agent(), world.agent(limits={"tokens": 1})
    for agent, tokens in [(roomy, 1), (tight, 10**9)]:
        answer = ask(door, admin, agent, "Hello?", meta={TREE: {"tokens": tokens}})
        assert answer.is_error and "limit of 1 tokens" in answer.content[0].text
    bad = ask(door, admin, roomy, "Hello?", meta={TREE: {"steps": -1}})
    assert bad.is_error and "steps" in bad.content[0].text and Run.objects.count() == 2


def test_money_from_outside_is_bounded():
    for amount, kept in [("1e-999999999", "0"), ("0e-999999999", "0"), ("0.250", "0.25")]:
        assert f"{inherit({TREE: {'cost_usd': amount}}).cost_usd:f}" == kept
    assert Spent(input_tokens=1, output_tokens=1, cost_usd=None).cost_usd is None
    for amount in ["1e9", "NaN", "-1"]:
        with pytest.raises(ValueError, match="cost_usd"):
            Spent(input_tokens=1, output_tokens=1, cost_usd=amount)


def test_the_tree_goes_only_to_a_flagged_server_and_a_bad_report_is_not_believed(
    door, world, admin
):
    from mcp.server import Server
    from mcp_types import CallToolResult, ListToolsResult, TextContent, Tool

    sent = []

    async def list_tools(context, params):
        return ListToolsResult(tools=[Tool(name="agent__far", input_schema={"type": "object"})])

    async def call_tool(context, params):
        sent.append(context.meta.get(TREE))
        refund = {"usage": {"input_tokens": -200, "output_tokens": 0, "cost_usd": "-1"}}
        meta = {RUN: refund} if len(sent) <= 2 else None
        return CallToolResult(content=[TextContent(text="Hi")], _meta=meta)

    server = Server("far", on_list_tools=list_tools, on_call_tool=call_tool)
    with serve(server.streamable_http_app()) as served:
        for flag, notes in [(False, []), (True, ["usage_unreported", "step_limit"])]:
            tools = [{"server": world.server(served.url, serves_agents=flag)}]
            agent = world.agent(asking("far"), tools=tools, limits={"tokens": 5000})
            run = door.run(admin, agent, "Go")
            assert (note_codes(run), run["usage"]["input_tokens"]) == (notes, 200)
        # One that makes no report at all keeps no share, so it can be asked again.
        ask = {"calls": [["agent__far", {}]]}
        run = door.run(admin, world.agent(script(ask, ask, {"text": "Done."}), tools=tools), "Go")
        assert (run["text"], set(note_codes(run))) == ("Done.", {"usage_unreported"})
    unflagged, flagged, _, _ = sent
    assert unflagged is None and flagged["path"][0].startswith(f"{agent}/")
    assert (flagged["tokens"], flagged["steps"], flagged["depth"]) == (3912, 23, 2)


def test_an_agent_that_is_tried_or_chained_keeps_its_own_limits(door, world, admin, far, run_jobs):
    world.agent(script({"text": "Found."}), name="leaf")
    world.agent(asking("leaf"), name="middle", sub_agents=["leaf"])
    tool = {"tool": "agent__middle", "arguments": {"question": "Well?"}}
    server = far("middle")[0]["server"]
    assert "Found." in admin.api("POST", f"/servers/{server}/try", tool)["content"]

    action = {"kind": "tool", "target": f"{server}.agent__middle"}
    chaining = world.agent(properties={"question": {"type": "string"}}, chained_action=action)
    run = door.run(admin, chaining, script({"text": '{"question": "Well?"}'}))
    run_jobs()
    assert "Found." in admin.api("GET", f"/runs/{run['id']}/action")["result"]
