"""A turn's tools, limits and record."""

import pytest

from tests.support.product import free_port
from tests.support.scripted import ECHO, call, script
from tests.support.web import note_codes


@pytest.fixture
def sums(world, mcp_server):
    return [{"server": world.server(mcp_server.url, "sums")}]


@pytest.mark.parametrize(
    ("mistake", "told"),
    [
        (call("divide", a=1, b=0), "division by zero"),
        (call("invented"), "no tool named invented"),
        (call("add", a="x", b=1), "schema"),
        ({"calls": [["add", '{"a": ']]}, "not valid JSON"),
    ],
)
def test_a_tool_mistake_goes_back_to_the_model(world, door, admin, sums, mistake, told):
    run = door.run(admin, world.agent(tools=sums), script(mistake, ECHO))
    assert run["status"] == "succeeded" and told in run["text"]
    assert run["steps"][1]["status"] == "failed"


def test_only_allowed_tools_are_offered_or_called(world, door, admin, sums, scripted, mcp_server):
    agent = world.agent(tools=[{**sums[0], "tools": ["divide"]}])
    run = door.run(admin, agent, script(call("sums__add", a=1, b=2), ECHO))
    assert [t["function"]["name"] for t in scripted.requests()[0]["body"]["tools"]] == [
        "sums__divide"
    ]
    assert mcp_server.calls == run["called_tools"] == []


def test_a_disabled_or_unreachable_server_is_a_note_for_people_only(
    world, door, admin, sums, scripted
):
    gone = world.server(f"http://127.0.0.1:{free_port()}/mcp")
    agent = world.agent(tools=[*sums, {"server": gone}])
    admin.api("PATCH", "/servers/sums", {"enabled": False})
    run = door.run(admin, agent, "hello")
    assert (run["text"], note_codes(run)) == ("ok", ["server_unavailable"] * 2)
    assert gone not in str(scripted.requests()[0]["body"])


def test_a_model_that_keeps_calling_is_stopped(world, door, admin, sums, scripted, mcp_server):
    run = door.run(
        admin, world.agent(tools=sums, limits={"steps": 3}), script(call("add", a=1, b=1))
    )
    assert (run["error"]["code"], note_codes(run)) == ("step_limit", ["step_limit"])
    assert (len(mcp_server.calls), len(scripted.requests())) == (3, 4)
    assert scripted.requests()[-1]["body"]["tool_choice"] == "none"
    assert (
        door.run(admin, run["agent"], script({"text": "On."}), run["conversation"])["text"] == "On."
    )


def test_one_reply_cannot_outspend_the_step_limit(world, door, admin, sums, mcp_server):
    flood = {"calls": [["remember", {"fact": f"{n}"}] for n in range(20)]}
    run = door.run(
        admin, world.agent(tools=sums, limits={"steps": 5}), script(flood, {"text": "Done."})
    )
    assert (run["text"], note_codes(run), len(mcp_server.calls)) == ("Done.", ["step_limit"], 5)


@pytest.mark.parametrize("stall", [call("slow", seconds=30), {"words": 300, "delay_ms": 100}])
def test_a_run_ends_at_its_time_limit(world, door, admin, sums, stall):
    run = door.run(admin, world.agent(tools=sums, limits={"seconds": 1}), script(stall))
    assert (run["status"], run["error"]["code"]) == ("failed", "time_limit")


@pytest.mark.parametrize(
    ("limits", "code"), [({"tokens": 5}, "token_limit"), ({"cost_usd": 0}, "cost_limit")]
)
def test_a_call_that_would_pass_a_limit_is_not_made(world, door, admin, scripted, limits, code):
    model = world.model(input_usd_per_million="1", output_usd_per_million="1")
    run = door.run(admin, world.agent(model=model, limits=limits), "hello " * 100)
    assert run["error"]["code"] == code and scripted.requests() == []


def test_a_huge_result_is_cut_with_a_note(world, door, admin, sums, scripted):
    run = door.run(admin, world.agent(tools=sums), script(call("huge"), {"text": "Read."}))
    assert note_codes(run) == ["result_cut"] and len(str(scripted.requests()[-1]["body"])) < 60_000


def test_usage_and_cost_add_up_over_the_rounds(world, door, admin, sums):
    model = world.model(input_usd_per_million="1000", output_usd_per_million="10000")
    usage = {"usage": {"input": 100, "output": 10}}
    steps = script({**call("add", a=1, b=1), **usage}, {"text": "2", **usage})
    run = door.run(admin, world.agent(model=model, tools=sums), steps)
    assert (
        run["usage"].items()
        >= {"input_tokens": 200, "output_tokens": 20, "cost_usd": "0.40"}.items()
    )
    assert run["steps"][0]["usage"]["cost_usd"] == "0.20"
    assert door.run(admin, world.agent(), "hello")["usage"]["cost_usd"] is None


def test_a_runs_context_is_what_the_model_was_sent(world, door, admin, sums, scripted):
    run = door.run(admin, world.agent(tools=sums), script(call("add", a=1, b=1), ECHO))
    context, sent = admin.api("GET", f"/runs/{run['id']}/context"), scripted.requests()[-1]["body"]
    assert context["system"] == sent["messages"][0]["content"]
    assert [m["role"] for m in context["messages"]] == [m["role"] for m in sent["messages"][1:]]
    assert [(t["name"], str(t["input_schema"])) for t in context["tools"]] == [
        (t["function"]["name"], str(t["function"]["parameters"])) for t in sent["tools"]
    ]


def test_a_run_is_read_by_its_caller_and_editors_and_staff_reads_are_audited(
    world, door, admin, author, outsider, member
):
    run = door.run(member, world.agent(by=author, visibility="public"), "hello")
    path = f"/runs/{run['id']}"
    for method, suffix in [("GET", ""), ("GET", "/context"), ("POST", "/cancel")]:
        outsider.refused(404, method, path + suffix)
    member.refused(403, "GET", f"{path}/context")
    assert admin.listed("/audit-log?action=read", "actor") == []
    assert author.api("GET", f"{path}/context")["system"].startswith("Be brief.\n")
    assert admin.api("GET", path) == run
    assert admin.listed("/audit-log?action=read", "actor") == ["admin", "author"]
    assert "text" not in author.api("GET", "/runs")["results"][0]
    assert outsider.listed("/runs", "id") == []


def test_text_that_postgresql_cannot_store_is_dropped_from_a_turn(world, door, admin):
    run = door.run(admin, world.agent(), "a\0" + script({"text": "b\0c"}))
    assert (run["status"], run["text"]) == ("succeeded", "bc")
