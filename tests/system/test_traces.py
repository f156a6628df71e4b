"""Traces from the product's own processes."""

import httpx2
import pytest

from bench.product import LOOPBACK
from tests.support.collector import Collector, outline
from tests.support.mcp_server import serve
from tests.support.product import Product, migrated, until

pytestmark = [pytest.mark.full, pytest.mark.timeout(600)]


def test_each_process_follows_the_rows_and_sends_its_last_spans(scripted):
    collector = Collector()
    with serve(collector) as served, Product() as product:
        url = served.url.removesuffix("/mcp")
        product.environment["OTEL_EXPORTER_OTLP_ENDPOINT"] = f"{url}/variables"
        migrated(product).start()
        provider = {"name": "p", "kind": "openai-compatible", "base_url": scripted.base_url()}
        product.api("POST", "/providers", provider)
        product.api("POST", "/models", {"provider": "p", "api_name": "plain"})
        product.api("PUT", "/agents/a/document", {"description": "Be brief.", "model": "p:plain"})

        def on_a_worker():
            return product.api("POST", "/runs", {"agent": "a", "input": "Go."})["trace_id"]

        def in_the_web_server():
            response = httpx2.post(
                f"{product.url}/v1/chat/completions",
                json={"model": "a", "messages": [{"role": "user", "content": "Go."}]},
                headers={"Authorization": f"Bearer {product.token}"},
                timeout=60,
                **LOOPBACK,
            )
            return product.api("GET", f"/runs/{response.headers['X-Run-Id']}")["trace_id"]

        def tree(trace, at):
            return outline(collector.spans(trace, at=f"/{at}/v1/traces"))

        def arrives(at):
            traces = on_a_worker(), in_the_web_server()
            until(lambda: all(len(tree(trace, at)) == 2 for trace in traces))

        arrives("variables")
        product.api("POST", "/trace-backends", {"name": "b", "kind": "otlp", "url": f"{url}/first"})
        arrives("first")
        product.api("PATCH", "/trace-backends/b", {"url": f"{url}/second"})
        arrives("second")

        collector.is_hanging = True
        last = in_the_web_server()
        product.stop()
        collector.is_hanging = False
        assert product.process.returncode == 0
        assert tree(last, "second") == ["invoke_agent a", "  chat plain"]
