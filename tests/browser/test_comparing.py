"""From a suite to a verdict, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.scripted import script

NAME = "compared-desk"


@pytest.mark.full
def test_one_button_leads_to_a_verdict_and_the_plot_to_a_run(page, product, scripted):
    provider = {"name": NAME, "kind": "openai-compatible", "base_url": scripted.base_url()}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": NAME, "api_name": "plain"})
    for answer in ("It is 5.", "It is 4."):
        document = {"description": script({"text": answer}), "model": f"{NAME}:plain"}
        product.api("PUT", f"/agents/{NAME}/document", document)
    product.api("POST", f"/agents/{NAME}/publish", {"revision": 1})
    product.api("POST", "/suites", {"name": NAME, "agent": NAME})
    cases = [{"input": f"Sum {n}", "expected": {"answer": "4"}} for n in range(6)]
    product.api("POST", f"/suites/{NAME}/cases", cases)

    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/evals/suite/?q={NAME}")
    page.get_by_role("link", name=NAME).first.click()
    page.get_by_role("button", name="Compare draft with published").click()
    expect(page.locator("#verdict")).to_contain_text("Revision 2 beats revision 1 on answer")
    expect(page.locator("#cases ins").first).to_have_text("4")

    page.locator("#heading").get_by_role("link", name=NAME).click()
    page.get_by_role("group", name=f"Scores of {NAME}").get_by_role("link").last.click()
    expect(page.locator("#scores")).to_contain_text("Passed 6 of 6")
