"""A developer keeps an agent in git, gates it in CI, and calls it, with the manual's examples."""

import asyncio
import json

import httpx2
import pytest

from bench.product import AGENTCONSOLE, LOOPBACK
from tests.manual.pages import block
from tests.manual.terminal import Terminal
from tests.support.scripted import script

pytestmark = pytest.mark.full

AGENT = "hinge-desk"
SUITE = {
    "suite": f"{AGENT}-basics",
    "agent": AGENT,
    "cases": [
        {"name": "Hinge", "input": "What does a hinge cost?", "expected": {"answer": "4.50"}}
    ],
}


@pytest.fixture
def token(product, scripted_server):
    url = scripted_server.base_url()
    product.api("POST", "/providers", {"name": AGENT, "kind": "openai-compatible", "base_url": url})
    product.api("POST", "/models", {"provider": AGENT, "api_name": "plain"})
    product.api("POST", "/users", {"username": "developer", "role": "author"})
    token = product.command("token", "create", "developer")
    document = {"description": script({"text": "It is 4.50."}), "model": f"{AGENT}:plain"}
    product.api(
        "POST",
        "/suite-pushes",
        {"documents": [document | {"name": AGENT}], "suites": [SUITE]},
        token=token,
    )
    product.api("PUT", f"/agents/{AGENT}/gate", {"suite": SUITE["suite"], "min_score": 1})
    return token


@pytest.fixture
def terminal(product, token, tmp_path):
    """As in CI: an address and a token, and no installation on this machine."""
    terminal = Terminal(product, tmp_path, {})
    terminal.environment |= {
        "PATH": f"{AGENTCONSOLE.parent}:{terminal.environment['PATH']}",
        "AGENTCONSOLE_HOME": str(tmp_path / "no-home"),
        "AGENTCONSOLE_URL": product.url,
        "AGENTCONSOLE_TOKEN": token,
    }
    terminal.run("git init -q; git config user.name developer; git config user.email d@example.org")
    return terminal


def ask_over_mcp(product, token):
    import mcp  # slow to load
    from mcp.client.streamable_http import streamable_http_client

    written = block("guides/call-from-a-program.md", "mcpServers").replace(
        "http://127.0.0.1:8000", product.url
    )
    server = json.loads(written.replace("TOKEN", token))["mcpServers"]["agentconsole"]

    async def ask():
        async with (
            httpx2.AsyncClient(headers=server["headers"], timeout=60, **LOOPBACK) as http,
            mcp.Client(streamable_http_client(server["url"], http_client=http)) as client,
        ):
            assert f"agent__{AGENT}" in [tool.name for tool in (await client.list_tools()).tools]
            return await client.call_tool(f"agent__{AGENT}", {"question": "A hinge?"})

    return asyncio.run(ask()).content[0].text


def test_only_a_change_that_passes_in_ci_reaches_clients(product, token, terminal):
    def commit(old, new):
        file = terminal.folder / "agents" / f"{AGENT}.yaml"
        file.write_text(file.read_text().replace(old, new))
        terminal.run(f"git add agents; git commit -qm 'Say {new}'")

    pipeline = block("guides/keep-in-git.md", "--junit").replace("desk", AGENT)
    assert f"{AGENT}-basics.suite.yaml: written" in terminal.run("agentconsole agent pull agents/")

    commit("It is 4.50.", "It is free.")
    with pytest.raises(AssertionError, match="Below the bar of 1"):
        terminal.run(pipeline)
    assert "<failure" in (terminal.folder / "reports" / f"{AGENT}.xml").read_text()
    assert ask_over_mcp(product, token) == "It is 4.50."

    commit("It is free.", "4.50 each.")
    assert f"{AGENT}: callers get revision 3" in terminal.run(pipeline)
    assert product.api("GET", f"/agents/{AGENT}/revisions/3")["reason"].endswith("Say 4.50 each.")
    assert ask_over_mcp(product, token) == "4.50 each."
    program = block("guides/call-from-a-program.md", "OpenAI(").replace("desk", AGENT)
    assert terminal.run(f"python - <<'END'\nTOKEN = {token!r}\n{program}END") == "4.50 each."
