"""The agents, document, suite and workflow that the work needs."""

from bench.chaos.workloads.unattended import CASES, STEPS
from bench.processes import until
from bench.product import Product

_PRICES = {"input_usd_per_million": "1", "output_usd_per_million": "1"}
_AGENTS: dict[str, dict[str, object]] = {
    "desk": {},
    "buyer": {"tools": [{"server": "shop"}]},
    "junior": {"tools": [{"server": "shop", "approve": ["place_order"]}]},
    "clerk": {"scopes": ["/chaos"], "retrieval": {"mode": "tool"}, "state": {"namespace": "clerk"}},
}


def set_up(product: Product, outside_url: str) -> None:
    api = product.api
    provider = {"name": "far", "kind": "openai-compatible", "base_url": f"{outside_url}/v1"}
    api("POST", "/providers", provider)
    api("POST", "/models", {"provider": "far", "api_name": "plain", **_PRICES})
    api("POST", "/models", {"provider": "far", "api_name": "vectors", "kind": "embedding"})
    api("PUT", "/embedding-model", {"model": "far:vectors"})
    shop = {"name": "shop", "kind": "openapi", "url": f"{outside_url}/openapi.json"}
    api("POST", "/servers", shop)
    form = {"data": {"scope": "/chaos"}, "files": {"file": ("first.txt", b"The first")}}
    first = f"/documents/{api('POST', '/documents', **form)['id']}"
    until(lambda: api("GET", first)["status"] == "ready")  # so that searches warm up too
    for name, abilities in _AGENTS.items():
        document = {"description": "Be brief.", "model": "far:plain", **abilities}
        api("PUT", f"/agents/{name}/document", document)
    for name in ("desk", "buyer"):  # so that calls are reserved, and the others' are not
        api("POST", "/budgets", {"agent": name, "limit_usd": "1000", "period": "month"})
    api("POST", "/suites", {"name": "orders", "agent": "buyer", "concurrency": 2})
    api("POST", "/suites/orders/cases", CASES)
    api("PUT", "/workflows/order", {"steps": STEPS})
