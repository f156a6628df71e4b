import asyncio
from collections import Counter
from threading import Event

import pytest
import redis
from starlette.requests import Request
from starlette.responses import JSONResponse

from tests.support.mcp_server import serve
from tests.support.product import Product, migrated, until
from tests.support.scripted import script

RUNS = 50


class Shop:
    """Counts every request. It can hold the answers on one path, so that a kill meets them."""

    def __init__(self):
        self.requests, self.keys = Counter(), {}
        self.holds, self.is_holding = None, Event()

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        path = request.url.path
        self.requests[path] += 1
        self.keys.setdefault(path, set()).add(request.headers["Idempotency-Key"])
        while self.holds and path.startswith(self.holds):
            self.is_holding.set()
            await asyncio.sleep(0.05)
        await JSONResponse({"path": path})(scope, receive, send)


def steps_for(url):
    def post(path):
        return {"method": "POST", "url": url + path}

    return [
        {"id": "charge", "http": post("/charge/{{run.n}}")},
        {"id": "think", "agent": "desk", "input": "Order {{run.n}}."},
        {"id": "pause", "needs": ["charge"], "wait": 1},
        {"id": "note", "needs": ["pause"], "http": post("/note/{{run.n}}"), "safe_to_repeat": True},
        {
            "id": "ship",
            "needs": ["note", "think"],
            "for_each": [1, 2, 3],
            "concurrency": 2,
            "http": post("/ship/{{run.n}}/{{item}}"),
        },
    ]


@pytest.mark.full
@pytest.mark.timeout(600)
def test_every_run_ends_and_no_effect_is_repeated_through_kills_and_flushes(scripted):
    shop = Shop()
    with Product() as product, serve(shop) as served:
        api = migrated(product).start().api
        provider = {"name": "mock", "kind": "openai-compatible", "base_url": scripted.base_url()}
        api("POST", "/providers", provider)
        api("POST", "/models", {"provider": "mock", "api_name": "plain"})
        prompt = script({"text": "ok", "wait_ms": 200})
        api("PUT", "/agents/desk/document", {"description": prompt, "model": "mock:plain"})
        api("PUT", "/workflows/order", {"steps": steps_for(served.url.removesuffix("/mcp"))})

        shop.holds = "/charge"
        ids = [api("POST", "/workflows/order/runs", {"input": {"n": n}})["id"] for n in range(RUNS)]
        with redis.from_url(product.home.redis_url) as broker:
            for next_held in ("/note", "/ship", None):
                assert shop.is_holding.wait(120)
                worker = product.service("worker")
                worker.kill()
                broker.flushall()
                shop.holds = next_held
                until(lambda worker=worker: not worker.is_running())
                shop.is_holding.clear()

            def have_all_ended():
                broker.flushall()
                return all(run["finished_at"] for run in api("GET", "/workflow-runs")["results"])

            until(have_all_ended, 300)
        runs = [api("GET", f"/workflow-runs/{id}") for id in ids]

    repeated = {path.split("/")[1] for path, times in shop.requests.items() if times > 1}
    assert repeated == {"note"}  # the one step that is marked safe
    assert all(len(keys) == 1 for keys in shop.keys.values())
    assert len(set().union(*shop.keys.values())) == len(shop.keys)

    failed = [run for run in runs if run["status"] != "succeeded"]
    assert 2 <= len(failed) <= 3 * 8  # a kill meets one step for each thread at most
    assert all("Whether it took effect is unknown" in run["error"]["message"] for run in failed)
    for n, run in enumerate(runs):
        if run not in failed:
            shipped = [answer["body"]["path"] for answer in run["result"]]
            assert shipped == [f"/ship/{n}/{item}" for item in (1, 2, 3)]
