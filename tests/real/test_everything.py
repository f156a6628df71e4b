"""The MCP project's "everything" server, over each transport. See docs/testing.md."""

import json
import shlex
import shutil
from dataclasses import replace

import pytest

from providers.tools.binding import ServerBinding
from providers.tools.commands import parse_commands
from providers.tools.invoke import invoke
from providers.tools.tool import Progress
from providers.tools.toolbox import open_toolbox
from tests.providers.tools.test_mcp import new_context
from tests.real.test_main_job import HERE, on_loopback, program
from tests.support.product import free_port
from tests.support.scripted import call, script

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(
        not shutil.which("mcp-server-everything"), reason="needs the server on PATH"
    ),
    pytest.mark.timeout(400),
]

MODES = {"http": ("streamableHttp", "mcp"), "sse": ("sse", "sse")}


@pytest.fixture(params=["http", "sse", "stdio"])
def everything(request, settings, tmp_path):
    """The keys of a server."""
    transport, port = request.param, free_port()
    command = [program("node"), "--require", str(HERE / "loopback.cjs")]
    command.append(program("mcp-server-everything"))
    if transport == "stdio":
        line = shlex.join([*command, "stdio"])
        settings.STDIO_COMMANDS = parse_commands(line)
        yield {"transport": transport, "command": line}
        return
    mode, path = MODES[transport]
    with on_loopback([*command, mode], tmp_path / "everything.log", PORT=str(port)):
        yield {"transport": transport, "url": f"http://127.0.0.1:{port}/{path}"}


def test_text_images_and_structured_results(everything, admin, world, door, scripted):
    admin.api("POST", "/servers", {"name": "e", "discovery": "pinned", **everything})
    tools = admin.api("POST", "/servers/e/sync")["tools"]
    assert {"echo", "get-sum", "get-tiny-image"} <= {tool["name"] for tool in tools}

    calls = [
        call("get-sum", a=2, b=40),
        call("get-structured-content", location="Chicago"),
        call("get-tiny-image"),
    ]
    agent = world.agent(tools=[{"server": "e"}])
    run = door.run(admin, agent, script(*calls, {"text": "done"}))
    total, weather, picture = [step["result"] for step in run["steps"] if step["kind"] == "tool"]
    assert (run["text"], run["notes"]) == ("done", [])
    assert total == "The sum of 2 and 40 is 42." and "temperature" in json.loads(weather)
    assert "[image: image/png]" in picture
    assert "data:image/png;base64," in json.dumps(scripted.requests()[-1]["body"])


async def test_progress(everything):
    slow, reports = "trigger-long-running-operation", []
    binding = ServerBinding("e", **{"url": "", **everything}, allowed=(slow,))
    async with open_toolbox([binding]) as box:
        context = replace(new_context(), report=reports.append)
        output = await invoke(box.tools[f"e__{slow}"], '{"duration": 1, "steps": 4}', context)
    assert "completed" in output.content
    assert reports[:3] == [Progress(1, 4), Progress(2, 4), Progress(3, 4)]
