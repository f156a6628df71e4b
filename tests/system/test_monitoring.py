"""Metrics and the log, across two web processes and a worker."""

import json
import subprocess

import httpx2
import pytest

from bench.product import LOOPBACK
from tests.support.metrics import Scrape
from tests.support.product import Product, free_port, migrated, until

KEY = "provider-secret-51d0"


@pytest.mark.full
def test_any_web_process_gives_everyones_totals_and_all_of_them_log_json(scripted):
    with Product(AGENTCONSOLE_LOG_FORMAT="json") as product:
        api, port = migrated(product).start().api, free_port()
        provider = {"name": "mock", "kind": "openai-compatible", "base_url": scripted.base_url()}
        api("POST", "/providers", provider)
        api("PUT", "/providers/mock/key", {"api_key": KEY})
        api("POST", "/models", {"provider": "mock", "api_name": "plain"})
        api("PUT", "/agents/desk/document", {"description": "Be brief.", "model": "mock:plain"})
        link = product.sign_in_link()
        httpx2.get(link, **LOOPBACK)
        client = httpx2.Client(headers={"Authorization": f"Bearer {product.token}"}, **LOOPBACK)
        client.timeout = 60

        def chat(url):
            body = {"model": "desk", "messages": [{"role": "user", "content": "Private words"}]}
            return client.post(f"{url}/v1/chat/completions", json=body).headers["X-Request-ID"]

        def runs_seen_at(url):
            return Scrape(client.get(f"{url}/api/v1/metrics"))("runs_total", status="succeeded")

        command = [product.executable, "serve", "--port", str(port)]
        second = subprocess.Popen(command, env=product.environment)
        other_url = f"http://127.0.0.1:{port}"
        try:
            request_id = chat(product.url)
            background = api("POST", "/runs", {"agent": "desk", "input": "Private words"})["id"]
            until(lambda: answers(other_url), 90)
            chat(other_url)
            until(lambda: runs_seen_at(product.url) == runs_seen_at(other_url) == 3, 30)
            chat(other_url)
        finally:
            second.terminate()
            second.wait()

        assert runs_seen_at(product.url) == 4  # a process that leaves takes nothing with it
        client.close()

        lines = [json.loads(line) for line in product.output.splitlines() if line.startswith("{")]
        asked = {line["message"]: line for line in lines if line.get("request_id") == request_id}
        assert asked["Request answered"]["status"] == 200
        assert api("GET", f"/runs/{asked['Run succeeded']['run_id']}")["status"] == "succeeded"
        assert ["job_id" in line for line in lines if line.get("run_id") == background] == [True]
        for secret in (KEY, product.token, link.rpartition("/")[2], "Private words"):
            assert secret not in product.output


def answers(url):
    try:
        return httpx2.get(f"{url}/healthz", **LOOPBACK).is_success
    except httpx2.TransportError:
        return False
