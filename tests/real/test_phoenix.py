"""A real Phoenix shows a delegated run as one tree. docs/testing.md says how to install it."""

import os
from types import SimpleNamespace

import httpx2
import pytest

from tests.real.test_main_job import HERE, on_loopback
from tests.support.collector import outline
from tests.support.product import free_port, until
from tests.support.scripted import ECHO, call, script

PYTHON = os.environ.get("AGENTCONSOLE_TEST_PHOENIX_PYTHON")
USAGE = {"usage": {"input": 100, "output": 10}}
QUERY = """
query ($id: String!) {
  getTraceByOtelId(traceId: $id) {
    project { name }
    session { sessionId }
    rootSpan { name cumulativeTokenCountTotal input { value } output { value } }
    spans(first: 50) { edges { node { name spanId parentId spanKind startTime } } }
  }
}
"""

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(not PYTHON, reason="needs AGENTCONSOLE_TEST_PHOENIX_PYTHON"),
    pytest.mark.timeout(600),
]


@pytest.fixture
def phoenix(tmp_path):
    port = free_port()
    with (
        on_loopback(
            [PYTHON, HERE / "phoenix_on_loopback.py", "serve"],
            tmp_path / "phoenix.log",
            seconds=400,
            HOME=str(tmp_path),
            PHOENIX_WORKING_DIR=str(tmp_path),
            PHOENIX_HOST="127.0.0.1",
            PHOENIX_PORT=str(port),
            PHOENIX_TELEMETRY_ENABLED="false",
            PHOENIX_ALLOW_EXTERNAL_RESOURCES="false",
            PHOENIX_DISABLE_AGENT_ASSISTANT="true",
            PHOENIX_ENABLE_MCP_SERVER="false",
        ),
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as http,
    ):
        yield http


def test_a_delegated_run_is_one_tree(phoenix, admin, world, door, mcp_server):
    backend = {"name": "phoenix", "kind": "phoenix", "url": str(phoenix.base_url)}
    admin.api("POST", "/trace-backends", backend | {"project": "desk", "send_content": True})
    assert admin.api("POST", "/trace-backends/phoenix/test")["ok"]
    tools = [{"server": world.server(mcp_server.url, "sums")}]
    world.agent(script(call("add", a=20, b=22) | USAGE, ECHO | USAGE), name="scout", tools=tools)
    asking = script(call("agent__scout", question="Add them.") | USAGE, ECHO | USAGE)
    run = door.run(admin, world.agent(asking, name="lead", sub_agents=["scout"]), "20 and 22?")

    def whole_trace():
        asked = {"query": QUERY, "variables": {"id": run["trace_id"]}}
        answer = phoenix.post("/graphql", json=asked).json()
        assert "errors" not in answer, answer
        trace = answer["data"]["getTraceByOtelId"]
        return trace and len(trace["spans"]["edges"]) == 8 and trace

    trace = until(whole_trace)
    nodes = sorted((edge["node"] for edge in trace["spans"]["edges"]), key=lambda n: n["startTime"])
    spans = [
        SimpleNamespace(
            name=f"{node['spanKind']}: {node['name']}", id=node["spanId"], parent=node["parentId"]
        )
        for node in nodes
    ]
    print("", *outline(spans, None), trace["rootSpan"], sep="\n")
    assert outline(spans, None) == [
        "agent: invoke_agent lead",
        "  llm: chat plain",
        "  tool: execute_tool agent__scout",
        "    agent: invoke_agent scout",
        "      llm: chat plain",
        "      tool: execute_tool sums.add",
        "      llm: chat plain",
        "  llm: chat plain",
    ]
    root = trace["rootSpan"]
    assert (root["input"]["value"], root["output"]["value"]) == ("20 and 22?", run["text"])
    assert root["cumulativeTokenCountTotal"] == 440
    assert (trace["project"]["name"], trace["session"]["sessionId"]) == (
        "desk",
        run["conversation"],
    )
