"""A replay from the agent's page, in Chromium, on the running product."""

import pytest
from playwright.sync_api import expect

from tests.support.product import until
from tests.support.scripted import script

NAME = "replayed-desk"


@pytest.mark.full
def test_a_draft_is_replayed_from_its_page_and_the_results_arrive(page, product, scripted):
    def answer_with(*steps):
        document = {"description": script(*steps), "model": f"{NAME}:plain"}
        return product.api("PUT", f"/agents/{NAME}/document", document)

    provider = {"name": NAME, "kind": "openai-compatible", "base_url": scripted.base_url()}
    product.api("POST", "/providers", provider)
    product.api("PUT", f"/providers/{NAME}/key", {"api_key": "key"})
    product.api("POST", "/models", {"provider": NAME, "api_name": "plain"})
    answer_with({"text": "We open at nine, Monday to Friday."})
    for question in ("When do you open?", f"Hello {script({'text': 'Hello.'})}"):
        product.api("POST", "/runs", {"agent": NAME, "input": question})
    runs = f"/runs?agent={NAME}&status=succeeded"
    until(lambda: len(product.api("GET", runs)["results"]) == 2)
    answer_with({"text": "We open at ten, Monday to Friday.", "wait_ms": 1500})

    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/agents/agent/?q={NAME}")
    page.get_by_role("link", name=NAME, exact=True).click()
    page.get_by_role("button", name="Replay the last 2 runs").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator(".result ins")).to_have_text("ten")
    expect(page.locator("#same strong")).to_have_text("1")
    page.locator("#same").click()
    expect(page.locator(".result .ac-badge")).to_have_text(["same"])
