"""Editing, comparing, publishing and rolling back, in Chromium, on the running product."""

import pytest
from playwright.sync_api import expect

FIRST = """You answer questions at the parts desk.

Be brief and polite. Give prices in euros.
Check the stock before you promise a date.
If you do not know, say so."""
SECOND = FIRST.replace("polite", "precise").replace("in euros", "in euros, with tax")


@pytest.fixture
def desk(product, scripted):
    provider = {"name": "past", "kind": "openai-compatible", "base_url": scripted.base_url()}
    product.api("POST", "/providers", provider)
    for api_name in ("plain", "large"):
        product.api("POST", "/models", {"provider": "past", "api_name": api_name})
    document = {"description": FIRST, "model": "past:plain"}
    yield product.api("PUT", "/agents/counter/document", document)
    product.api("DELETE", "/agents/counter")
    product.api("DELETE", "/providers/past")


@pytest.mark.full
def test_an_author_edits_compares_publishes_and_rolls_back(product, desk, page):
    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).click()

    standing = page.locator("#standing")
    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/agents/agent/{desk['id']}/change/")
    expect(standing).to_contain_text("Nothing is published")
    page.get_by_label("Why publish").fill("Ready for the team")
    press("Publish revision 1")
    expect(standing).to_contain_text("It is published")

    page.fill("#id_description", SECOND)
    page.fill("#id_temperature", "0.2")
    page.get_by_label("Why this change").fill("Quotes left out the tax")
    press("Save")
    expect(standing).to_contain_text("Callers get revision 1. Revision 2 is unpublished: Prompt")
    expect(page.get_by_label("Why this change")).to_be_empty()

    standing.get_by_role("link").click()
    expect(page.locator("del")).to_have_text(["polite"])
    expect(page.locator("ins")).to_have_text(["precise", ", with tax", "0.2"])
    expect(page.locator("#timeline li")).to_contain_text(["left out the tax", "Ready", "Created"])

    press("Try side by side")
    left, right = (page.get_by_role("region", name=name) for name in ("Left", "Right"))
    right.get_by_label("Model").select_option("past:large")
    page.get_by_label("Ask both").fill("What does a bolt cost?")
    page.keyboard.press("Enter")
    for side in (left, right):
        expect(side.locator(".answer")).to_have_attribute("data-status", "succeeded")
    expect(right).to_contain_text("past:large was tried")
    runs = [run for run in product.api("GET", "/runs")["results"] if run["agent"] == "counter"]
    assert sorted((run["revision"], run["model"]) for run in runs) == [(1, "plain"), (2, "large")]

    press("History", "link")
    press("Publish revision 2")
    expect(standing).to_contain_text("Callers get revision 2")
    page.get_by_text("Publish it or roll back to it").click()
    page.get_by_label("Why use revision 1").fill("Tax differs by country")
    press("Roll back")
    expect(standing).to_contain_text("Callers get revision 2. Revision 3 is unpublished")
    expect(page.locator("#timeline li").first).to_contain_text("Tax differs by country")
    assert product.api("GET", "/agents/counter/document")["description"] == FIRST
    press("Always serve the newest")
    expect(standing).to_contain_text("Callers get revision 3. Nothing is published")
