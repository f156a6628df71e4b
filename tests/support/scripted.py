"""The scripted model as a fixture. bench/scripted_model describes the steps of a script."""

import asyncio
import json
import re
import threading
from concurrent.futures import Future

import pytest
from aiohttp import web

from bench.scripted_model.server import SEEN, make_app

ECHO = {"echo": True}


def script(*steps):
    """A message, or a prompt, that makes the model take these steps."""
    return f"@script {json.dumps(steps)}"


def call(tool, /, **arguments):
    return {"calls": [[tool, arguments]]}


def without_time(content):
    """A message as later turns replay it."""
    return re.sub(r"<time>.*?</time>\s*", "", content) if isinstance(content, str) else content


class ScriptedModel:
    def __init__(self, url, seen):
        self.url = url
        self.seen = seen

    def base_url(self, kind="openai-compatible"):
        """What a provider of this kind is given."""
        return self.url if kind in ("anthropic", "mistral", "azure") else f"{self.url}/v1"

    def requests(self):
        """This test's model calls, oldest first: `path`, `headers`, `body` and `abandoned`."""
        return [entry for entry in list(self.seen) if entry["body"] is not None]


@pytest.fixture(scope="session")
def scripted_server():
    """Runs on a thread and a loop of its own, so that sync and async tests can both call it."""
    started, finished = Future(), Future()

    async def serve():
        runner = web.AppRunner(make_app(), access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        started.set_result(ScriptedModel(url, runner.app[SEEN]))
        await asyncio.wrap_future(finished)
        await runner.cleanup()

    thread = threading.Thread(target=asyncio.run, args=[serve()], daemon=True)
    thread.start()
    yield started.result(timeout=30)
    finished.set_result(None)
    thread.join()


@pytest.fixture
def scripted(scripted_server):
    """Fails the test if the model was sent a request that a real provider would refuse."""
    scripted_server.seen.clear()
    yield scripted_server
    malformed = [entry["malformed"] for entry in list(scripted_server.seen) if "malformed" in entry]
    assert not malformed, "a real provider would have refused a request"
