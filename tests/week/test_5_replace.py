"""A model is retired: an author finds the agents on it, compares a successor, and moves them."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.navigation import go_to

pytestmark = pytest.mark.full

OLD, NEW = "retiring:elder", "retiring:younger"


@pytest.fixture
def authors_token(product, scripted_server):
    url = scripted_server.base_url()
    product.api(
        "POST", "/providers", {"name": "retiring", "kind": "openai-compatible", "base_url": url}
    )
    for name, usd in [("elder", "4"), ("younger", "1")]:
        prices = {"input_usd_per_million": usd, "output_usd_per_million": usd}
        product.api("POST", "/models", {"provider": "retiring", "api_name": name, **prices})
    product.api("POST", "/users", {"username": "mover", "role": "author"})
    token = product.command("token", "create", "mover")
    agent = {"description": "Be brief.", "model": OLD}
    product.api("PUT", "/agents/elder-office/document", agent | {"visibility": "public"})
    for name in ("elder-desk", "elder-gated", "elder-kept", "elder-plain"):
        product.api("PUT", f"/agents/{name}/document", agent, token=token)
    for name in ("elder-desk", "elder-gated"):
        product.api("POST", f"/agents/{name}/publish", {}, token=token)
        product.api("POST", "/suites", {"name": f"{name}-basics", "agent": name}, token=token)
        cases = [{"input": "Are you well?", "expected": {"answer": "ok"}}]
        product.api("POST", f"/suites/{name}-basics/cases", cases)
    product.api("PUT", "/agents/elder-gated/gate", {"suite": "elder-gated-basics", "min_score": 1})
    return token


def test_agents_move_to_a_successor_once_it_has_been_compared(product, authors_token, signed_in):
    def served_by(name):
        revision = product.api("GET", f"/agents/{name}")
        number = revision["published"] or revision["revision"]
        return product.api("GET", f"/agents/{name}/revisions/{number}")["spec"]["model"]["api_name"]

    page = signed_in(product, "mover")
    go_to(page, "Models")
    page.get_by_role("link", name="elder", exact=True).click()
    page.get_by_role("link", name="Replace this model").click()
    expect(page.locator("#agents")).to_contain_text("4 agents that you may move")
    expect(page.locator("#not-yours")).to_contain_text("elder-office")

    page.get_by_label("Successor").select_option(NEW)
    page.get_by_role("button", name="Choose").click()
    page.get_by_role("button", name="Compare on their suites").click()
    expect(page.get_by_text("Comparing on 2 suites")).to_be_visible()
    page.get_by_label("Move elder-kept").uncheck()  # which must outlast the page's updates
    expect(page.get_by_text("Answer 100% → 100%")).to_have_count(2, timeout=90_000)
    costs = page.get_by_text("Cost per case $").first.inner_text()
    before, after = map(float, re.findall(r"\$([\d.]+)", costs))
    assert 0 < after < before / 2, costs
    assert served_by("elder-desk") == "elder"

    page.get_by_role("button", name=f"Move to {NEW}").click()
    expect(page.get_by_text(f"Moved 2 agents to {NEW}")).to_be_visible()
    names = ("elder-desk", "elder-plain", "elder-gated")
    assert [served_by(name) for name in names] == ["younger", "younger", "elder"]
    expect(page.get_by_text("Move it again to publish it")).to_be_visible(timeout=60_000)
    page.get_by_role("button", name=f"Move to {NEW}").click()
    expect(page.locator("#agents")).to_contain_text("1 agent that you may move")
    names = ("elder-gated", "elder-kept", "elder-office")
    assert [served_by(name) for name in names] == ["younger", "elder", "elder"]
