"""The MCP project's conformance scenarios, on /mcp. docs/testing.md says how to install them."""

import os
import re
import subprocess
from contextlib import contextmanager

import httpx2
import pytest
from starlette.requests import Request
from starlette.responses import Response

from tests.support.mcp_server import serve

CONFORMANCE = os.environ.get("AGENTCONSOLE_TEST_CONFORMANCE")
# The others call tools, prompts and resources that only the suite's own sample server has.
SCENARIOS = ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"]
FRAMING = ("content-length", "transfer-encoding", "connection")

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(not CONFORMANCE, reason="needs AGENTCONSOLE_TEST_CONFORMANCE"),
    pytest.mark.timeout(400),
]


@contextmanager
def adding_token(url, token):
    """The suite sends no token. This proxy adds one, and passes Host and Origin on as they came."""

    async def forward(scope, receive, send):
        request = Request(scope, receive)
        headers = _unframed(request.headers) | {"authorization": f"Bearer {token}"}
        async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:
            body = await request.body()
            answer = await http.request(request.method, url, headers=headers, content=body)
        response = Response(answer.content, answer.status_code, _unframed(answer.headers))
        await response(scope, receive, send)

    with serve(forward) as proxy:
        yield proxy.url


def _unframed(headers):
    return {name: value for name, value in headers.items() if name not in FRAMING}


def test_the_scenarios_that_apply_pass(product, tmp_path):
    provider = {"name": "unasked", "kind": "local", "base_url": f"{product.url}/unasked"}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": "unasked", "api_name": "plain"})
    product.api("PUT", "/agents/listed/document", {"description": "Hi.", "model": "unasked:plain"})
    with adding_token(f"{product.url}/mcp", product.token) as url:
        for scenario in SCENARIOS:
            done = subprocess.run(
                [CONFORMANCE, "server", "--url", url, "--scenario", scenario],
                cwd=tmp_path,
                env={"PATH": os.environ["PATH"]},
                capture_output=True,
                text=True,
            )
            tally = re.search(r"Passed: ([1-9]\d*)/\1, 0 failed.*", done.stdout)
            assert done.returncode == 0 and tally, done.stdout + done.stderr
            print(f"{scenario}: {tally[0]}")
