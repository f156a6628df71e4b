from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import httpx2
import pytest

from bench.product import LOOPBACK
from tests.support.product import Product, migrated, until
from tests.support.scripted import script


@pytest.mark.full
@pytest.mark.timeout(400)
def test_two_processes_share_a_budget_and_a_killed_one_gives_its_part_back(scripted):
    with Product() as product:
        api = migrated(product).start().api
        provider = {"name": "mock", "kind": "openai-compatible", "base_url": scripted.base_url()}
        api("POST", "/providers", provider)
        prices = {"input_usd_per_million": "1", "output_usd_per_million": "10000"}
        api("POST", "/models", {"provider": "mock", "api_name": "plain", **prices})
        desk = {"description": "Be brief.", "model": "mock:plain", "settings": {"max_tokens": 30}}
        api("PUT", "/agents/desk/document", desk)
        budget = api("POST", "/budgets", {"agent": "desk", "limit_usd": "1", "period": "month"})
        path, slow = f"/budgets/{budget['id']}", script({"words": 30, "delay_ms": 5000})

        def chat(text):
            return httpx2.post(
                f"{product.url}/v1/chat/completions",
                json={"model": "desk", "messages": [{"role": "user", "content": text}]},
                headers={"Authorization": f"Bearer {product.token}"},
                timeout=60,
                **LOOPBACK,
            ).status_code

        api("POST", "/runs", {"agent": "desk", "input": slow})  # in the worker
        until(lambda: Decimal(api("GET", path)["reserved_usd"]) > 0, 30)
        with ThreadPoolExecutor(6) as pool:  # in the web server
            assert sorted(pool.map(chat, [script({"words": 30})] * 6)) == [200] * 2 + [429] * 4

        product.service("worker").kill()
        until(lambda: api("GET", path)["reserved_usd"] == "0.00", 90)
        (lost,) = api("GET", "/charges?outcome=interrupted")["results"]
        assert 0 < Decimal(lost["cost_usd"]) < Decimal("0.01")
        assert chat(script({"words": 30})) == 200
