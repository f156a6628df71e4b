"""MCP over stdio and legacy SSE."""

import asyncio
import json
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from mcp.server import MCPServer
from mcp.server.mcpserver import Context

from providers.tools.binding import ServerBinding
from providers.tools.commands import parse_commands
from providers.tools.invoke import invoke
from providers.tools.mcp.stdio import KEEPER
from providers.tools.tool import Progress
from providers.tools.toolbox import open_toolbox
from tests.providers.tools.test_mcp import new_context
from tests.support.console import errors_of, submit, words
from tests.support.mcp_server import serve
from tests.support.product import until

WORDS = [sys.executable, "-IS", str(Path(__file__).with_name("stdio_server.py"))]
COMMAND = shlex.join(WORDS)
INHERITED = {"HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TERM", "USER"}


@pytest.fixture(autouse=True)
def listed_commands(settings):
    lines = [f"KEY= MODE=fixed {COMMAND}", f"{COMMAND} strict", f"{COMMAND} stubborn"]
    settings.STDIO_COMMANDS = parse_commands(
        "\n".join(["# ours", *lines, "", "no-such-program", "false"])
    )


def command(line, **keys):
    return ServerBinding("s", "", transport="stdio", command=line, **keys)


async def call_only_tool(binding):
    reports = []
    async with open_toolbox([binding]) as box:
        assert box.notes == []
        [tool] = box.tools.values()
        output = await invoke(tool, "{}", replace(new_context(), report=reports.append))
    return output.content, reports


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_a_command_gets_only_its_own_variables_and_an_empty_folder(monkeypatch):
    monkeypatch.setenv("AGENTCONSOLE_SOMETHING", "private")
    given = {"KEY": "sealed", "MODE": "other", "UNLISTED": "1"}
    content, reports = await call_only_tool(command(COMMAND, environment=given))
    about = json.loads(content)
    own = {name: value for name, value in about["env"].items() if name not in INHERITED}
    assert (own, about["files"]) == ({"KEY": "sealed", "MODE": "fixed"}, [])
    assert reports == [Progress(1, 2)]


@pytest.mark.parametrize("manner", ["strict", "stubborn"])
async def test_an_awkward_command_answers_and_ends_with_its_run(manner):
    content, _ = await call_only_tool(command(f"{COMMAND} {manner}"))
    pids = json.loads(content)["pids"]
    await asyncio.to_thread(until, lambda: all(map(is_gone, pids)))


def test_a_command_ends_when_nothing_but_its_pipe_tells_of_the_clients_death():
    arguments = [sys.executable, "-IS", KEEPER, *WORDS, "stubborn"]
    with psutil.Popen(arguments, stdin=subprocess.PIPE, start_new_session=True) as keeper:
        family = until(lambda: (found := keeper.children(recursive=True))[1:] and found)
        keeper.stdin.close()
        until(lambda: all(is_gone(each.pid) for each in family))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (
            f"{COMMAND} more",
            "The operator has not listed its command. "
            "That takes the setting AGENTCONSOLE_STDIO_COMMANDS.",
        ),
        ("no-such-program", "Its program is not installed. The operator can install it."),
        ("false", "Its command ended."),
    ],
)
async def test_a_command_that_cannot_serve_is_explained(line, cause):
    async with open_toolbox([command(line)]) as box:
        assert cause in box.notes[0].message


@pytest.mark.parametrize("text", ["npx 'open", "KEY=1"])
def test_a_malformed_list_is_refused(text):
    with pytest.raises(ValueError, match=r"quotation|no command"):
        parse_commands(text)


def test_only_listed_commands_and_variables_are_saved(admin, author):
    server, path = {"name": "s", "transport": "stdio", "command": COMMAND}, "/servers/s"
    unlisted = server | {"command": sys.executable}
    assert "AGENTCONSOLE_STDIO_COMMANDS" in admin.refused(400, "POST", "/servers", unlisted)
    admin.api("POST", "/servers", server)
    for name in ("MODE", "NODE_OPTIONS"):
        assert name in admin.refused(400, "PUT", f"{path}/env", {"env": {name: "x"}})
    admin.api("PUT", f"{path}/env", {"env": {"KEY": "hush-1"}})
    about = json.loads(admin.api("POST", f"{path}/try", {"tool": "about"})["content"])
    assert about["env"]["KEY"] == "hush-1"
    assert admin.api("GET", f"{path}/env") == {"names": ["KEY"]}
    assert author.api("GET", path)["command"] == ""
    author.refused(403, "GET", f"{path}/env")
    admin.api("PATCH", path, {"command": f"{COMMAND} strict"})
    assert admin.api("GET", f"{path}/env") == {"names": []}


def test_a_command_is_added_in_the_console_or_imported(admin):
    fields = {"name": "s", "transport": "stdio", "command": COMMAND, "url": "http://left.over"}
    refused = submit(admin, "/admin/tools/server/add/", **fields, env="OTHER=hush-2")
    assert "OTHER" in errors_of(refused)["env"][0] and "hush-2" not in words(refused)
    page = submit(admin, "/admin/tools/server/add/", **fields, env="KEY = hush-2\r\n")
    assert b"Saved: KEY" in page.content and b"hush-2" not in page.content
    entry = {"command": WORDS[0], "args": WORDS[1:], "env": {"KEY": 7}}
    admin.api("POST", "/servers/import", {"mcpServers": {"t": entry}})
    about = json.loads(admin.api("POST", "/servers/t/try", {"tool": "about"})["content"])
    assert about["env"]["KEY"] == "7"


@pytest.mark.parametrize(
    ("served_as", "transport"), [("sse", "sse"), ("sse", "http"), ("mcp", "http")]
)
async def test_progress_is_reported_and_legacy_sse_is_found(served_as, transport):
    server = MCPServer("counting", log_level="WARNING")

    @server.tool()
    async def count(context: Context) -> str:
        await context.report_progress(1, 3, "one")
        return "counted"

    with serve(server.sse_app() if served_as == "sse" else server.streamable_http_app()) as served:
        url = served.url.removesuffix("mcp") + served_as
        answer = await call_only_tool(ServerBinding("s", url, transport=transport))
    assert answer == ("counted", [Progress(1, 3, "one")])
