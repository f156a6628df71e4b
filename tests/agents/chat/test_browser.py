"""The chat socket and the page around it, without a browser."""

import asyncio
import json
from contextlib import asynccontextmanager
from itertools import count

import pytest
from channels.testing import WebsocketCommunicator
from django.conf import settings
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from agents.chat.browser.consumer import MAX_ACTION_BYTES, SIGNED_OUT
from agents.chat.browser.transcript import TURNS_PER_PAGE, read_transcript
from agents.runs.models import Conversation, Run
from core.database import database_visit
from tests.support.product import free_port
from tests.support.scripted import ECHO, call, script

PATIENCE = 20


def cookie_of(person):
    name = settings.SESSION_COOKIE_NAME
    return f"{name}={person.browser.cookies[name].value}"


class Socket(WebsocketCommunicator):
    def __init__(self, cookie, origin="http://localhost:8000", host="localhost:8000", path=None):
        from agentconsole.asgi import application

        named = {"cookie": cookie, "origin": origin, "host": host}
        headers = [(name.encode(), value.encode()) for name, value in named.items() if value]
        super().__init__(application, path or "/chat/socket", headers)
        self.ids = count(1)

    async def until(self, kind):
        frames = [await self.receive_json_from(PATIENCE)]
        while frames[-1]["type"] != kind:
            frames.append(await self.receive_json_from(PATIENCE))
        return frames

    async def ask(self, action, **details):
        await self.send_json_to({"id": next(self.ids), "action": action, **details})
        return (await self.until("reply"))[-1]


@asynccontextmanager
async def socket_of(person):
    socket = Socket(await database_visit(cookie_of)(person))
    await socket.connect(PATIENCE)
    await socket.until("ready")
    try:
        yield socket
    finally:
        await socket.disconnect(timeout=PATIENCE)


def text_of(frames):
    return "".join(frame["text"] for frame in frames if frame["type"] == "text")


@pytest.fixture
def desk(world, mcp_server):
    return world.agent(visibility="public", tools=[{"server": world.server(mcp_server.url)}])


@pytest.mark.parametrize(
    ("handshake", "is_accepted"),
    [
        ({}, True),
        ({"origin": "https://public.example"}, True),
        ({"origin": "https://elsewhere.example"}, False),
        ({"origin": "http://localhost:9000"}, False),
        ({"origin": "null"}, False),
        ({"origin": None}, False),
        ({"origin": "http://rebound.example", "host": "rebound.example"}, False),
        ({"path": "/no/such/socket"}, False),
    ],
)
async def test_only_our_own_pages_may_connect(transactional_db, settings, handshake, is_accepted):
    settings.CSRF_TRUSTED_ORIGINS = ["https://public.example"]
    socket = Socket("", **handshake)
    assert (await socket.connect(PATIENCE))[0] is is_accepted
    if is_accepted:
        assert (await socket.receive_output(PATIENCE))["code"] == SIGNED_OUT
    await socket.disconnect()


async def test_a_stored_answer_is_told_as_it_was_live(desk, member):
    first = {**call("add", a=1, b=2), "text": "Adding.", "reasoning": "Hm."}
    async with socket_of(member) as socket:
        started = await socket.ask("send", agent=desk, text=script(first, ECHO))
        live = await socket.until("ended")
        opened = await socket.ask("open", conversation=started["conversation"])
    stored = opened["entries"][1]["frames"]
    assert text_of(live) == text_of(stored) == live[-1]["text"] == "Adding.\n\n3"
    assert [frame["type"] for frame in stored] == ["reasoning", "text", "call", "text", "ended"]
    sent, answered = (frame for frame in live if frame["type"] == "call")
    assert (sent["status"], answered) == ("sent", {**stored[2], "run": started["run"]})


async def test_an_answer_outlives_its_socket_and_is_told_again_from_its_start(desk, member):
    async with socket_of(member) as socket:
        started = await socket.ask("send", agent=desk, text=script({"words": 50, "delay_ms": 20}))
        await socket.until("text")
    async with socket_of(member) as socket:
        opened = await socket.ask("open", conversation=started["conversation"])
        frames = opened["entries"][1]["frames"] or await socket.until("ended")
    assert text_of(frames).split() == [f"w{n}" for n in range(50)]
    assert frames[-1]["status"] == "succeeded"


async def test_nobody_reaches_another_persons_conversation(desk, member, outsider):
    async with socket_of(member) as owner, socket_of(outsider) as other:
        started = await owner.ask("send", agent=desk, text=script({"words": 999, "delay_ms": 50}))
        theirs = {"conversation": started["conversation"]}
        for action, details in [
            ("open", theirs),
            ("earlier", {**theirs, "before": 10**30}),
            ("send", {**theirs, "text": "Hello"}),
            ("retry", theirs),
            ("stop", {"run": started["run"]}),
        ]:
            await other.send_json_to({"id": 1, "action": action, **details})
            [reply] = await other.until("reply")
            assert reply["error"]["code"] == "not_found"
        for _ in ("running", "ended"):
            assert "error" not in await owner.ask("stop", run=started["run"])
    assert (await database_visit(Run.objects.get)()).status == "cancelled"


async def test_rights_are_read_again_for_each_action(desk, world, member):
    async with socket_of(member) as socket:
        assert (await socket.ask("send", agent=f"{desk}@draft", text="Hi"))["error"]
        await database_visit(world.edit)(desk, description="Be brief.", visibility="private")
        refusal = await socket.ask("send", agent=desk, text="Hi")
        assert refusal["error"]["code"] == "model_not_found"
        member.user.is_active = False
        await database_visit(member.user.save)()
        await socket.send_json_to({"id": 9, "action": "open"})
        assert (await socket.receive_output(PATIENCE))["code"] == SIGNED_OUT


async def test_bad_input_is_refused_by_name_and_the_socket_goes_on(desk, member):
    send = {"id": 1, "action": "send", "agent": desk}
    async with socket_of(member) as socket:
        for sent, told in [
            ("{", "not valid JSON"),
            ("[]", "must be an object"),
            (json.dumps({"id": 1, "action": "fly"}), "'fly'"),
            (json.dumps({**send, "text": "Hi", "colour": 1}), "colour: Unknown key"),
            (json.dumps({**send, "text": "Hi", "conversation": "7"}), "conversation: "),
            (json.dumps({**send, "text": " \x00"}), "empty"),
            (json.dumps({**send, "text": "x" * MAX_ACTION_BYTES}), "at most 512 KiB"),
        ]:
            await socket.send_to(sent)
            assert told in (await socket.receive_json_from(PATIENCE))["error"]["message"]
        assert (await socket.ask("open"))["entries"] == []
    assert not await database_visit(Conversation.objects.exists)()


async def test_chat_goes_on_without_the_channel_layer(desk, member, settings):
    layer = {"hosts": [f"redis://127.0.0.1:{free_port()}"]}
    settings.CHANNEL_LAYERS = {"default": {**settings.CHANNEL_LAYERS["default"], "CONFIG": layer}}
    async with socket_of(member) as socket:
        await socket.ask("send", agent=desk, text="Hi")
        assert text_of(await socket.until("ended")) == "ok"


def test_a_long_conversation_is_read_a_page_at_a_time(world, door, admin):
    agent = world.agent()
    earlier = [{"role": ("user", "assistant")[n % 2], "content": f"m{n}"} for n in range(40)]
    messages = [*earlier, {"role": "user", "content": "last"}]
    response = door.post(admin, {"model": agent, "messages": messages})
    conversation, caller = response.headers["X-Conversation-Id"], admin.caller
    for _ in range(3):
        door.chat(admin, agent, "again", conversation)
    with CaptureQueriesContext(connection) as queries:
        latest = read_transcript(caller, conversation)
    rest = read_transcript(caller, conversation, latest.earlier)
    said = [
        entry.get("text") or text_of(entry["frames"]) for entry in rest.entries + latest.entries
    ]
    assert said == [*(m["content"] for m in messages), "ok", *["again", "ok"] * 3]
    assert (len(latest.entries), rest.earlier, len(queries)) == (TURNS_PER_PAGE + 4, None, 6)


def test_the_page_offers_only_pickable_agents_under_a_strict_policy(world, member):
    offered = world.agent(visibility="public")
    hidden = [world.agent(), world.agent(visibility="public", audience="system")]
    assert Client().get("/chat/").url == "/sign-in/?next=/chat/"
    response = member.browser.get(f"/chat/?agent={hidden[0]}")
    assert [agent.name for agent in response.context["agents"]] == [offered]
    assert response.context["chosen"].name == offered
    assert "is not shared with you" in response.text
    assert "is not shared with you" not in member.browser.get(f"/chat/?agent={offered}").text
    policy = response["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


async def test_a_page_that_leaves_at_any_early_moment_leaves_no_listener(world, member):
    cookie = await database_visit(cookie_of)(member)
    for turns_of_the_loop in range(12):
        socket = Socket(cookie)
        await socket.connect(PATIENCE)
        for _ in range(turns_of_the_loop):
            await asyncio.sleep(0)
        await socket.send_input({"type": "websocket.disconnect", "code": 1001})
        ended, _ = await asyncio.wait([socket.future], timeout=PATIENCE)
        assert ended, f"still listening, having left after {turns_of_the_loop} turns of the loop"
