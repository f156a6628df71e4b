"""Typed output and its chained action, in the chat and on the run's page."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.scripted import script

ORDER = {
    "customer_note": "<b>Deliver</b> to the side door",
    "urgent": True,
    "reference": 12345678901234567890,
    "lines": [{"part": "Hex bolt M8", "count": 40}, {"part": "Washer", "count": 80}],
    "a": 1,
    "b": 0,
}


@pytest.mark.full
def test_output_is_read_as_fields_and_its_action_is_retried(product, page, scripted, mcp_server):
    provider = {"name": "typing", "kind": "openai-compatible", "base_url": scripted.base_url()}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": "typing", "api_name": "plain"})
    product.api("POST", "/servers", {"name": "typed", "url": mcp_server.url})
    document = {
        "description": script({"text": json.dumps(ORDER)}),
        "model": "typing:plain",
        "properties": {"urgent": {"type": "boolean"}},
        "chained_action": {"kind": "tool", "target": "typed.divide"},
    }
    product.api("PUT", "/agents/typed/document", document)
    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/chat/?agent=typed")
    expect(page.locator("agent-chat:defined")).to_have_attribute("agent", "typed")
    page.get_by_role("textbox", name="Message").fill(script({"text": "An invalid attempt"}))
    page.keyboard.press("Enter")

    def require_readable():
        output = page.locator(".output")
        expect(output.locator("dd").first).to_have_text(ORDER["customer_note"])
        expect(output.locator("dd").nth(2)).to_have_text(str(ORDER["reference"]))
        expect(output.locator("td")).to_have_text(["Hex bolt M8", "40", "Washer", "80"])
        expect(output.locator("pre")).to_be_hidden()
        output.get_by_text("JSON").click()
        assert json.loads(output.locator("pre").inner_text()) == ORDER
        output.get_by_text("JSON").click()

    require_readable()
    expect(page.locator(".chained")).to_contain_text("division by zero")
    page.reload()
    require_readable()
    expect(page.locator(".answer")).not_to_contain_text("invalid attempt")
    with page.expect_response("**/action/retry"):
        page.get_by_role("button", name="Retry action").click()
    expect(page.locator(".chained")).to_have_attribute("data-status", "failed")

    page.goto(product.url + page.get_by_title("See the run").get_attribute("href"))
    require_readable()
    expect(page.locator("#action")).to_contain_text("retried 1 time")
    expect(page.locator("#timeline")).to_contain_text("broke the contract")
