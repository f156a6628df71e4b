import pytest

from tests.support.product import Product, migrated, until
from tests.support.scripted import script

CASES = 40


@pytest.mark.full
@pytest.mark.timeout(400)
def test_an_eval_goes_on_after_its_worker_is_killed(scripted):
    with Product() as product:
        api = migrated(product).start().api
        provider = {"name": "mock", "kind": "openai-compatible", "base_url": scripted.base_url()}
        api("POST", "/providers", provider)
        api("POST", "/models", {"provider": "mock", "api_name": "plain"})
        prompt = script({"text": "ok", "wait_ms": 500})
        api("PUT", "/agents/desk/document", {"description": prompt, "model": "mock:plain"})
        api("POST", "/suites", {"name": "crash", "agent": "desk", "concurrency": 4})
        cases = [{"input": f"Question {n}.", "expected": {"answer": "ok"}} for n in range(CASES)]
        api("POST", "/suites/crash/cases", cases)
        path = f"/eval-runs/{api('POST', '/suites/crash/runs', {})['id']}"

        until(lambda: api("GET", path)["progress"]["done"] >= 4)
        product.service("worker").kill()
        results = api("GET", f"{path}/results")["results"]
        finished = [result["input"] for result in results if result["trials"]]
        assert 4 <= len(finished) < CASES

        until(lambda: api("GET", path)["status"] == "finished", 120)
        answer = api("GET", path)["scores"]["answer"]
        assert (answer["mean"], answer["scored"]) == (1, CASES)
        asked = [request["body"]["messages"][-1]["content"] for request in scripted.requests()]
        assert all(sum(question in each for each in asked) == 1 for question in finished)
