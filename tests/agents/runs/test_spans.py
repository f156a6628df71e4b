"""A run is a tree of spans, whichever door it came through and wherever it goes on."""

import json

import pytest
from django.db.models.functions import Now

from agents.runs.models import Run
from agents.runs.opening import TurnRequest, open_turn
from agents.runs.tasks import interrupt_abandoned_runs
from tests.agents.chat.test_mcp import ask
from tests.support.collector import outline
from tests.support.scripted import ECHO, call, script

TRACE, CALLER = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
TRACEPARENT = f"00-{TRACE}-{CALLER}-01"
USAGE = {"usage": {"input": 100, "output": 10}}


@pytest.fixture
def backend(admin, collector):
    return admin.api("POST", "/trace-backends", {"name": "b", "kind": "otlp", "url": collector.url})


def test_the_span_tree_is_the_delegation_tree(
    world, door, admin, collector, backend, library, guarded_mcp_server
):
    phoenix = {"name": "p", "kind": "phoenix", "url": f"{collector.url}/p", "send_content": True}
    admin.api("POST", "/trace-backends", phoenix)
    library.add("leave.txt", "Staff get twenty-eight days.", "/hr")
    tools = [{"server": world.server(guarded_mcp_server.url, "sums")}]
    admin.api("PUT", "/servers/sums/auth", {"token": guarded_mcp_server.token})
    steps = script(call("divide", a=4817, b=0) | USAGE, ECHO | USAGE)
    world.agent(steps, name="scout", tools=tools, scopes=["/hr"])
    asking = script(call("agent__scout", question="How many days do staff get?"), ECHO | USAGE)
    run = door.run(admin, world.agent(asking, name="lead", sub_agents=["scout"]), "Confidential.")

    spans = collector.spans(run["trace_id"])
    plain = [span for span in spans if "openinference.span.kind" not in span.attributes]
    assert [line.rsplit(" ", 1)[0] if "embed" in line else line for line in outline(plain)] == [
        "invoke_agent lead",
        "  chat plain",
        "  execute_tool agent__scout",
        "    invoke_agent scout",
        "      retrieval documents",
        "        embeddings",
        "      chat plain",
        "      execute_tool sums.divide",
        "      chat plain",
        "  chat plain",
    ]
    named = {span.name: span for span in plain}
    (child,) = admin.api("GET", f"/runs?parent={run['id']}")["results"]
    assert child["trace_id"] == run["trace_id"]
    for span in named["invoke_agent scout"], named["execute_tool sums.divide"]:
        assert span.attributes["agentconsole.run.id"] == child["id"]
        assert span.attributes["agentconsole.parent_run.id"] == run["id"]
    assert {span.attributes["gen_ai.conversation.id"] for span in spans} == {run["conversation"]}
    counted = sum(span.attributes.get("gen_ai.usage.input_tokens", 0) for span in plain)
    total = named["invoke_agent lead"].attributes["agentconsole.usage.input_tokens"]
    assert counted == total == run["usage"]["input_tokens"]
    failed = named["execute_tool sums.divide"]
    assert failed.error == "tool_error" and failed.attributes["gen_ai.tool.call.id"]
    assert failed.resource["service.name"] == "agentconsole"

    for said in (b"Confidential", b"twenty-eight", b'"a": 4817', b"leave.txt", b"@script"):
        assert {path for path, _, body in collector.requests if said in body} == {"/p/v1/traces"}
    for secret in (world.key, guarded_mcp_server.token, admin.token):
        assert not any(secret.encode() in body for *_, body in collector.requests)
    full = {span.name: span.attributes for span in collector.spans(at="/p/v1/traces")}
    kinds = {attributes["openinference.span.kind"] for attributes in full.values()}
    assert kinds == {"AGENT", "LLM", "TOOL", "RETRIEVER", "EMBEDDING"}
    assert full["invoke_agent lead"]["input.value"] == "Confidential."
    last = full["chat plain"]
    roles = [message["role"] for message in json.loads(last["gen_ai.input.messages"])]
    assert roles == ["user", "assistant", "tool"] and last["llm.token_count.total"] == 110
    called = last["llm.input_messages.2.message.tool_calls.0.tool_call.function.name"]
    assert called == "agent__scout"
    assert run["trace_id"] in admin.browser.get(f"/admin/runs/run/{run['id']}/change/").text


def test_what_workers_do_stays_in_the_tree(
    world, ag_ui, admin, collector, backend, mcp_server, run_jobs
):
    server = world.server(mcp_server.url, "sums")
    guarded = [{"server": server, "approve": ["remember"]}]
    world.agent(script(call("remember", fact="A"), ECHO), name="clerk", tools=guarded)
    world.agent(
        script(call("agent__clerk", question="Go."), {"text": '{"a": 1, "b": 2}'}),
        name="lead",
        sub_agents=["clerk"],
        properties={"a": {"type": "integer"}, "b": {"type": "integer"}},
        chained_action={"kind": "tool", "target": "sums.add"},
    )
    body = {"agent": "lead", "input": "Go."}
    started = ag_ui.send(admin, "POST", "/api/v1/runs", body, traceparent=TRACEPARENT)
    assert started.status_code == 202, started.read()
    run_jobs()
    (approval,) = admin.api("GET", "/approvals?status=pending")["results"]
    admin.api("POST", f"/approvals/{approval['id']}/approve")
    run_jobs()
    spans = collector.spans(TRACE)
    assert outline(spans, CALLER) == [
        "invoke_agent lead",
        "  chat plain",
        "  execute_tool agent__clerk",
        "    invoke_agent clerk",
        "      chat plain",
        "      execute_tool sums.remember",
        "  invoke_agent lead",
        "    execute_tool agent__clerk",
        "      invoke_agent clerk",
        "        execute_tool sums.remember",
        "        chat plain",
        "    chat plain",
        "  execute_tool sums.add",
    ]
    leads = [span.attributes for span in spans if span.name == "invoke_agent lead"]
    assert [lead["agentconsole.run.status"] for lead in leads] == ["waiting", "succeeded"]


def test_a_run_that_no_process_ends_has_its_span_too(
    world, door, admin, collector, backend, mcp_server
):
    tools = [{"server": world.server(mcp_server.url, "sums"), "approve": ["remember"]}]
    run = door.run(admin, world.agent(name="a", tools=tools), script(call("remember", fact="A")))
    admin.api("POST", f"/runs/{run['id']}/cancel")
    spans = collector.spans(run["trace_id"])
    assert outline(spans)[-1] == "  invoke_agent a"
    assert spans[-1].attributes["agentconsole.run.status"] == "cancelled"

    turn = open_turn(admin.caller, TurnRequest("a", "Its process dies."))
    Run.objects.filter(id=turn.run_id).update(lease_expires_at=Now())
    interrupt_abandoned_runs()
    (span,) = collector.spans(turn.place.trace_id)
    assert (span.name, span.parent, span.error) == ("invoke_agent a", "", "interrupted")


def test_a_trace_goes_through_every_door_and_on_to_a_peer(
    world, door, ag_ui, admin, collector, backend
):
    world.agent(name="far")
    server = world.server(f"{door.url}/mcp", "peer", serves_agents=True)
    admin.api("PUT", "/servers/peer/auth", {"token": admin.token})
    tools = [{"server": server, "tools": ["agent__far"]}]
    world.agent(script(call("agent__far", question="Well?"), ECHO), name="near", tools=tools)
    messages = [{"id": "1", "role": "user", "content": "Go."}]
    chat = {"model": "far", "messages": [{"role": "user", "content": "Go."}]}
    for path, body in {
        "/v1/chat/completions": chat | {"model": "near"},
        "/chat": chat,
        "/ag-ui/far": {"threadId": "t", "runId": "r", "messages": messages},
    }.items():
        ag_ui.send(admin, "POST", path, body, traceparent=TRACEPARENT).read()
    ask(door, admin, "far", "Go.", meta={"traceparent": TRACEPARENT})
    assert outline(collector.spans(TRACE), CALLER) == [
        "invoke_agent near",
        "  chat plain",
        "  execute_tool peer.agent__far",
        "    invoke_agent far",
        "      chat plain",
        "  chat plain",
        *["invoke_agent far", "  chat plain"] * 3,
    ]


def test_the_variables_work_alone(world, door, admin, collector, monkeypatch):
    agent = world.agent(script({"status": 401}), name="refused")
    assert door.run(admin, agent, "Untraced.")["trace_id"] == ""
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Bearer%20k,x-team=a")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip")
    door.run(admin, agent, "Traced.")
    errors = {span.name: span.error for span in collector.spans()}
    assert errors == {"invoke_agent refused": "provider_auth", "chat plain": "provider_auth"}
    path, headers, body = collector.requests[-1]
    assert (path, headers["authorization"], headers["x-team"]) == ("/v1/traces", "Bearer k", "a")
    assert b"Traced." not in body
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    door.run(admin, agent, "Told.")
    assert b"Told." in collector.bodies("/v1/traces")[-1]
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    assert door.run(admin, agent, "Untraced.")["trace_id"] == ""
