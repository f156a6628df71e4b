"""/mcp, through the official client, on the newest revision and on those with a handshake."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from agents.runs.models import Run
from bench.product import LOOPBACK
from tests.support.product import until
from tests.support.scripted import ECHO, call, script

each_revision = pytest.mark.parametrize("mode", ["auto", "legacy"])
SLOW = script({"words": 2000, "delay_ms": 50})


def visit(door, person, work, mode="auto"):
    import mcp  # slow to load
    from mcp.client.streamable_http import streamable_http_client

    headers = {"Authorization": f"Bearer {person.token}"}

    async def connect():
        async with (
            httpx2.AsyncClient(headers=headers, timeout=60, **LOOPBACK) as http,
            mcp.Client(
                streamable_http_client(f"{door.url}/mcp", http_client=http), mode=mode
            ) as client,
        ):
            return await work(client)

    return asyncio.run(connect())


def ask(door, person, agent, question, **options):
    arguments = {"question": question}
    return visit(door, person, lambda c: c.call_tool(f"agent__{agent}", arguments, **options))


def rpc(door, person, method, params=None, id=1, **headers):
    """One message of a revision with a handshake, as it is on the wire."""
    headers = {"Accept": "application/json, text/event-stream", **headers}
    headers.setdefault("Authorization", f"Bearer {person.token}")
    body = {
        "jsonrpc": "2.0",
        "method": method,
        "params": params or {},
        **({"id": id} if id else {}),
    }
    return door.http.post(f"{door.url}/mcp", json=body, headers=headers)


def answer_of(response):
    return json.loads(response.text.rpartition("data: ")[2])


@each_revision
def test_a_caller_is_served_their_own_agents_in_pages(door, world, member, monkeypatch, mode):
    monkeypatch.setattr("agents.chat.mcp.listing.PAGE_SIZE", 2)
    model = world.model()
    for name in "cab":
        world.agent(name=name, model=model, visibility="public", summary=f"Knows {name}.")
    world.agent(name="private", model=model)
    world.admin.api("POST", "/agents/a/publish", {})
    world.edit("a", summary="A draft.")

    async def work(client):
        first = await client.list_tools()
        second = await client.list_tools(cursor=first.next_cursor)
        return first, second, await client.call_tool("agent__a", {"question": "Hello?"})

    first, second, answer = visit(door, member, work, mode)
    assert [tool.name for tool in first.tools + second.tools] == [f"agent__{n}" for n in "abc"]
    assert second.next_cursor is None and first.tools[0].description.endswith("Knows a.")
    assert (answer.is_error, answer.content[0].text) == (False, "ok")
    run = member.api("GET", f"/runs/{answer.meta['agentconsole/run']['id']}")
    assert (run["user"], run["revision"]) == ("member", 1)


def test_each_call_is_authorized_and_its_arguments_are_checked(door, world, author):
    own, private = world.agent(by=author), world.agent()

    def answer(name, **arguments):
        return answer_of(rpc(door, author, "tools/call", {"name": name, "arguments": arguments}))

    for name in [f"agent__{private}", "agent__missing", f"agent__{own}@draft", "agent__", own]:
        error = answer(name, question="Hello?")["error"]
        assert (error["code"], error["message"]) == (-32602, f"There is no tool “{name}”.")
    for arguments in [{}, {"question": 7}, {"question": " "}, {"question": "Hi", "extra": 1}]:
        result = answer(f"agent__{own}", **arguments)["result"]
        assert result["isError"] and ("extra" in str(result) or "question" in str(result))
    assert answer_of(rpc(door, author, "tools/list", {"cursor": "\0"}))["error"]["code"] == -32602
    assert not Run.objects.exists()


def test_the_token_host_and_origin_are_checked(door, admin):
    stranger = rpc(door, admin, "ping", Authorization="Bearer wrong")
    assert (stranger.status_code, stranger.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert rpc(door, admin, "ping", Host="elsewhere.invalid").status_code == 400
    for origin, status in [("http://elsewhere.invalid", 403), ("null", 403), (door.url, 200)]:
        assert rpc(door, admin, "ping", Origin=origin).status_code == status


def test_a_contract_gives_structured_output_and_a_failure_an_error(door, world, admin):
    agent = world.agent(properties={"verdict": {"type": "string"}}, required=["verdict"])
    (tool,) = visit(door, admin, lambda client: client.list_tools()).tools
    assert tool.output_schema["required"] == ["verdict"]
    answer = ask(door, admin, agent, script({"text": '{"verdict": "fine"}'}))
    assert answer.structured_content == json.loads(answer.content[0].text) == {"verdict": "fine"}
    failed = ask(door, admin, world.agent(model=world.model("fail-401")), "Hello?")
    assert failed.is_error and "key" in failed.content[0].text


def test_progress_is_told_and_so_is_a_wait_for_approval(door, world, admin, mcp_server):
    agent = world.agent(tools=[{"server": world.server(mcp_server.url), "approve": ["divide"]}])
    told = []

    async def listen(progress, total, message):
        told.append((progress, message))

    text = script(call("add", a=1, b=2), call("divide", a=4, b=2), ECHO)
    answer = ask(door, admin, agent, text, progress_callback=listen)
    assert [number for number, _ in told] == list(range(1, len(told) + 1))
    assert any(message == f"{agent} calls add." for _, message in told)
    run = Run.objects.get()
    assert run.status == "waiting" and [name for name, _ in mcp_server.calls] == ["add"]
    assert "approval" in answer.content[0].text and str(run.id) in answer.content[0].text


@each_revision
def test_a_client_that_cancels_stops_the_run(door, world, admin, mode):
    name = f"agent__{world.agent()}"

    async def work(client):
        begun = asyncio.Event()

        async def listen(*_):
            begun.set()

        asking = client.call_tool(name, {"question": SLOW}, progress_callback=listen)
        task = asyncio.create_task(asking)
        await begun.wait()
        task.cancel()
        await asyncio.wait([task])

    visit(door, admin, work, mode)
    until(Run.objects.filter(status="cancelled").exists, 30)


def test_a_notice_of_cancelling_stops_only_the_call_of_its_own_session(door, world, admin):
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    ours, theirs = (
        {"Mcp-Session-Id": rpc(door, admin, "initialize", hello).headers["Mcp-Session-Id"]}
        for _ in range(2)
    )
    params = {"name": f"agent__{world.agent()}", "arguments": {"question": SLOW}}

    def is_cancelled_by(session):
        rpc(door, admin, "notifications/cancelled", {"requestId": 7}, id=None, **session)
        return Run.objects.get().cancel_requested

    with ThreadPoolExecutor(1) as thread:
        asking = thread.submit(rpc, door, admin, "tools/call", params, id=7, **ours)
        until(world.scripted.requests, 30)
        assert not is_cancelled_by(theirs)
        until(lambda: is_cancelled_by(ours), 30)
        assert answer_of(asking.result(30))["result"]["isError"]
    assert Run.objects.get().status == "cancelled"
