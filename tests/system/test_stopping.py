"""SIGTERM, with turns under way in the web server and in a worker."""

import asyncio
import socket

import aiohttp
import psycopg
import pytest

from agentconsole.home import DATABASE_NAME, DATABASE_USER
from agentconsole.up.postgres import postgres_service
from tests.support.product import Product, migrated, until
from tests.support.scripted import script

SHORT = script({"words": 60, "delay_ms": 100})
ENDLESS = script({"words": 3000, "delay_ms": 100})


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def stop_amid_turns(product):
    """What two streams and a socket were sent."""
    bearer = {"Authorization": f"Bearer {product.token}"}
    async with aiohttp.ClientSession(product.url, cookie_jar=aiohttp.CookieJar(unsafe=True)) as web:
        await web.get(product.sign_in_link().removeprefix(product.url))
        chat = await web.ws_connect("/chat/socket", origin=product.url)

        async def stream(text):
            body = {
                "model": "desk",
                "messages": [{"role": "user", "content": text}],
                "stream": True,
            }
            return await web.post("/v1/chat/completions", json=body, headers=bearer)

        endless, short = await stream(ENDLESS), await stream(SHORT)
        await chat.send_json({"id": 1, "action": "send", "agent": "desk", "text": SHORT})
        while (await chat.receive_json())["type"] != "reply":
            pass
        product.process.terminate()
        await asyncio.to_thread(until, lambda: not is_listening(product.port), 5)
        await chat.send_json({"id": 2, "action": "send", "agent": "desk", "text": "Too late"})
        frames = [frame.json() async for frame in chat if frame.type == aiohttp.WSMsgType.TEXT]
        return await short.text(), await endless.text(), frames


@pytest.mark.full
def test_turns_finish_and_those_past_the_limit_are_stored_as_interrupted(scripted):
    with Product(AGENTCONSOLE_STOP_SECONDS="13") as product:
        api = migrated(product).start().api
        provider = {"name": "mock", "kind": "openai-compatible", "base_url": scripted.base_url()}
        api("POST", "/providers", provider)
        api("POST", "/models", {"provider": "mock", "api_name": "plain"})
        api("PUT", "/agents/desk/document", {"description": "Be brief.", "model": "mock:plain"})
        for calls, text in enumerate([ENDLESS, SHORT], 1):
            api("POST", "/runs", {"agent": "desk", "input": text})
            until(lambda calls=calls: len(scripted.requests()) == calls, 60)

        short, endless, frames = asyncio.run(stop_amid_turns(product))

        assert product.process.wait() == 0 and "Traceback" not in product.output
        assert "w59" in short and "[DONE]" in short and "error" not in short
        assert '"interrupted"' in endless
        assert [frame["error"]["code"] for frame in frames if frame.get("id") == 2] == ["stopping"]
        assert [frame["status"] for frame in frames if frame["type"] == "ended"] == ["succeeded"]
        with (
            postgres_service(product.home).running(),
            psycopg.connect(
                host=str(product.home.sockets_folder), dbname=DATABASE_NAME, user=DATABASE_USER
            ) as db,
        ):
            runs = db.execute("SELECT status, text LIKE '%w59%' FROM runs_run").fetchall()
        assert sorted(runs) == [("interrupted", True)] * 2 + [("succeeded", True)] * 3
