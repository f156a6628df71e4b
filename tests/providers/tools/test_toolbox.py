import asyncio
import re
import socket

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.accounts.caller import Caller
from providers.budget import RunBudget
from providers.tools.invoke import invoke
from providers.tools.mcp import mount as mcp_mount
from providers.tools.mcp.mount import ServerUnavailable
from providers.tools.tool import CallContext, Output, Tool
from providers.tools.toolbox import ServerBinding, by_model_name, list_server_tools, open_toolbox

EVERY_TOOL = ["add", "divide", "huge", "lookup", "picture", "remember", "slow"]


def tool(name, server=""):
    return Tool(name, "", {}, run=None, server=server)


@pytest.fixture
def dead_url():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}/mcp?key=in-the-address"


@pytest.fixture
def silent():
    """Takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield listener


def url_of(listener):
    return f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"


async def test_tools_follow_the_builtins_under_their_servers_name(mcp_server):
    async with open_toolbox([ServerBinding("sums", mcp_server.url)], [tool("search")]) as toolbox:
        context = CallContext(Caller(1, "ada", "member"), ("helper",), RunBudget(steps=1))
        call = invoke(toolbox.tools["sums__add"], '{"a": 2, "b": 40}', context)
        assert await asyncio.create_task(call) == Output("42")
    assert list(toolbox.tools) == ["search", *(f"sums__{name}" for name in EVERY_TOOL)]
    assert [schema.name for schema in toolbox.schemas] == list(toolbox.tools)
    assert toolbox.schemas[1].description == "Adds two whole numbers."
    assert toolbox.schemas[1].input_schema["required"] == ["a", "b"]
    assert toolbox.notes == []


async def test_an_allowlist_narrows_the_tools_and_a_missing_one_is_noted(mcp_server):
    binding = ServerBinding("sums", mcp_server.url, allowed=("divide", "multiply"))
    async with open_toolbox([binding]) as toolbox:
        assert list(toolbox.tools) == ["sums__divide"]
    [note] = toolbox.notes
    assert note.code == "tool_missing" and "multiply" in note.message and "sums" in note.message


async def test_a_guard_that_matches_no_tool_is_noted(mcp_server):
    binding = ServerBinding("sums", mcp_server.url, approve=("divide", "sums__add"))
    async with open_toolbox([binding]) as toolbox:
        [note] = toolbox.notes
    assert note.code == "guard_unmatched" and note.message.endswith(": “sums__add”.")


@pytest.mark.parametrize(
    ("options", "codes"), [({"allowed": ()}, []), ({"enabled": False}, ["server_unavailable"])]
)
async def test_a_disabled_server_or_an_empty_allowlist_makes_no_connection(silent, options, codes):
    async with open_toolbox([ServerBinding("sums", url_of(silent), **options)]) as toolbox:
        assert toolbox.tools == {}
    assert [note.code for note in toolbox.notes] == codes
    with pytest.raises(BlockingIOError):
        silent.accept()


async def test_an_unreachable_server_is_noted_and_the_others_still_serve(mcp_server, dead_url):
    bindings = [ServerBinding("gone", dead_url), ServerBinding("sums", mcp_server.url)]
    async with open_toolbox(bindings) as toolbox:
        assert "sums__add" in toolbox.tools
    [note] = toolbox.notes
    assert note.code == "server_unavailable"
    assert note.message == "The server “gone” is unavailable. Connection refused."


async def test_a_silent_server_is_given_up(silent, monkeypatch):
    monkeypatch.setattr(mcp_mount, "LIST_SECONDS", 0.1)
    async with open_toolbox([ServerBinding("mute", url_of(silent))]) as toolbox:
        assert "did not list its tools within" in toolbox.notes[0].message


async def test_servers_are_listed_at_once_and_cancelling_hangs_up_on_all(silent, monkeypatch):
    monkeypatch.setattr(mcp_mount, "LIST_SECONDS", 3600)
    loop, tasks_before = asyncio.get_running_loop(), asyncio.all_tasks()

    async def run():
        async with open_toolbox([ServerBinding(name, url_of(silent)) for name in "ab"]):
            pytest.fail("no server has answered")

    task = asyncio.create_task(run())
    connections = [(await loop.sock_accept(silent))[0] for _ in "ab"]
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert asyncio.all_tasks() == tasks_before
    for connection in connections:
        with connection:
            while await loop.sock_recv(connection, 65536):
                pass


async def test_listing_alone_gives_every_tool_or_a_502(mcp_server, dead_url):
    listed = await list_server_tools(ServerBinding("sums", mcp_server.url))
    assert [each.name for each in listed] == EVERY_TOOL
    assert [each.name for each in listed if not each.read_only] == ["remember"]
    with pytest.raises(ServerUnavailable) as raised:
        await list_server_tools(ServerBinding("gone", dead_url))
    assert (raised.value.status, raised.value.code) == (502, "server_unavailable")


def test_a_binding_does_not_print_its_secrets():
    assert "hush" not in repr(ServerBinding("sums", "http://127.0.0.1/?key=hush", "hush"))


def test_a_legal_name_is_not_lost_to_one_that_is_mended_into_it():
    dotted, plain = tool("files.read", "disk"), tool("files_read", "disk")
    assert list(by_model_name([dotted])) == ["disk__files_read"]
    named = by_model_name([dotted, plain])
    assert named["disk__files_read"] is plain and list(named.values()) == [dotted, plain]


def test_a_shortened_name_still_ends_in_the_tools_own():
    [name] = by_model_name([tool("warehouse_stock", "a-very-long-server-name" * 3)])
    assert len(name) == 64
    assert name.startswith("a-very-long") and name.endswith("__warehouse_stock")


names = st.text("a_.9é", max_size=3) | st.text(max_size=20).map(lambda text: "n" * 55 + text)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.builds(tool, names, names), max_size=20))
def test_every_tool_gets_a_legal_name_of_its_own(tools):
    named = by_model_name(tools)
    assert list(named.values()) == tools
    assert all(re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name) for name in named)
