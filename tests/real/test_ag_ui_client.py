"""AG-UI's own client, which enforces the protocol's order. See docs/testing.md."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.product import until
from tests.support.scripted import ECHO, call, script

MODULES = os.environ.get("AGENTCONSOLE_TEST_AG_UI")

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(not MODULES, reason="needs AGENTCONSOLE_TEST_AG_UI"),
]


def test_it_approves_a_call_made_by_a_sub_agent(world, door, admin, mcp_server, run_jobs):
    tools = [{"server": world.server(mcp_server.url), "approve": ["add"]}]
    child = world.agent(script(call("add", a=2, b=40), ECHO), tools=tools)
    lead = world.agent(sub_agents=[child])
    asking = {**call(child, question="Sum?"), "reasoning": "A sum.", "text": "Asking."}
    command = [shutil.which("node"), Path(__file__).with_name("ag_ui_client.cjs")]
    command += [f"{door.url}/ag-ui/{lead}", script(asking, ECHO), script({"text": "Welcome."})]
    environment = {"NODE_PATH": MODULES, "TOKEN": admin.token}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, **pipes) as client:
        try:
            until(lambda: run_jobs() or client.poll() is not None, 90)
            printed, complaints = client.communicate(timeout=60)
        finally:
            client.kill()
    assert (client.returncode, complaints) == (0, "")

    seen = json.loads(printed)
    ends = [event["outcome"]["type"] for event in seen["events"] if event["type"] == "RUN_FINISHED"]
    assert ends == ["interrupt", "success", "success"]
    said = [(each["role"], each.get("content", "").strip()) for each in seen["messages"]]
    assert said[1:3] == [("reasoning", "A sum."), ("assistant", "Asking.")]
    assert said.count(("tool", "42")) == said.count(("assistant", "42")) == 2
    assert said[-1] == ("assistant", "Welcome.") and len(mcp_server.calls) == 1
