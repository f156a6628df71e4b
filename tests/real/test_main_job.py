"""The main job on parts that others wrote. docs/testing.md says how to install them."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import openai
import psutil
import pytest

from tests.support.product import free_port, until

HERE = Path(__file__).parent
GGUF = os.environ.get("AGENTCONSOLE_TEST_GGUF")
QUESTION = "What is 4817 plus 2396?"

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(not GGUF, reason="needs AGENTCONSOLE_TEST_GGUF"),
    pytest.mark.timeout(600),
]


def program(name):
    return shutil.which(name) or pytest.fail(f"{name} is not on PATH. See docs/testing.md.")


@contextmanager
def on_loopback(command, log, *, seconds=90, **environment):
    """Runs a server with no environment but the one given, and checks where it listens."""
    with log.open("w") as output:
        process = psutil.Popen(command, env=environment, stdout=output, stderr=subprocess.STDOUT)

    def addresses():
        assert process.poll() is None, log.read_text()
        return {each.laddr.ip for each in process.net_connections() if each.status == "LISTEN"}

    try:
        assert until(addresses, seconds) == {"127.0.0.1"}
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            process.kill()
        process.wait()


@pytest.fixture
def llama_url(tmp_path):
    port = free_port()
    command = [
        *(program("llama-server"), "--model", GGUF, "--alias", "smollm2"),
        *("--host", "127.0.0.1", "--port", str(port)),
        *("--ctx-size", "4096", "--threads", "1", "--parallel", "1"),
        *("--jinja", "--chat-template-file", HERE / "tools.jinja"),
    ]
    with on_loopback(command, tmp_path / "llama.log"):
        until(lambda: httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success)
        yield f"http://127.0.0.1:{port}/v1"


@pytest.fixture
def everything_url(tmp_path):
    port = free_port()
    command = [
        *(program("node"), "--require", HERE / "loopback.cjs"),
        *(program("mcp-server-everything"), "streamableHttp"),
    ]
    # One of its tools gives out its environment.
    with on_loopback(command, tmp_path / "everything.log", PORT=str(port)):
        yield f"http://127.0.0.1:{port}/mcp"


def test_a_streamed_reply_uses_a_tool(llama_url, everything_url, product):
    product.api("POST", "/providers", {"name": "llama", "kind": "local", "base_url": llama_url})
    product.api("POST", "/models", {"provider": "llama", "api_name": "smollm2"})
    product.api("POST", "/servers", {"name": "everything", "url": everything_url})
    document = {
        "description": "You add numbers. Always use the tool.",
        "model": "llama:smollm2",
        "settings": {"temperature": 0, "max_tokens": 100},
        "tools": [{"server": "everything", "tools": ["get-sum"]}],
    }
    product.api("PUT", "/agents/adder/document", document)

    with openai.OpenAI(base_url=f"{product.url}/v1", api_key=product.token) as client:
        stream = client.chat.completions.create(
            model="adder",
            messages=[{"role": "user", "content": QUESTION}],
            stream=True,
            stream_options={"include_usage": True},
        )
        *chunks, last = stream
    pieces = [piece for chunk in chunks if (piece := chunk.choices[0].delta.content)]
    run = product.api("GET", f"/runs/{stream.response.headers['X-Run-Id']}")
    calls = [step for step in run["steps"] if step["kind"] == "tool"]

    print(f"Question: {QUESTION}")
    for call in calls:
        print(f"Call:     {call['server']}.{call['tool']} {call['arguments']}")
        print(f"Result:   {call['result']}")
    print(f"Answer:   {''.join(pieces)} ({len(pieces)} chunks)")
    print(f"Usage:    {last.usage.prompt_tokens} tokens in, {last.usage.completion_tokens} out")

    assert [call["result"] for call in calls] == ["The sum of 4817 and 2396 is 7213."]
    assert len(pieces) > 1 and "7213" in "".join(pieces)
    assert chunks[-1].choices[0].finish_reason == "stop"
    assert (run["text"], run["notes"]) == ("".join(pieces), [])
    assert last.usage.prompt_tokens == run["usage"]["input_tokens"] > 0
