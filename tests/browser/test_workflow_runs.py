"""A workflow from the editor to its finished run, in Chromium, on the running product."""

import pytest
from playwright.sync_api import expect

from tests.support.scripted import script

DOCUMENT = """\
steps:
  - {id: triage, agent: flow-desk, input: "How urgent is {{run.part}}?", conversation: case}
  - {id: totals, for_each: [1, 2, 3], tool: flow-sums.add, input: {a: "{{item}}", b: 40}}
  - {id: manual, tool: flow-sums.huge, input: {chars: 70000}}
  - {id: sign_off, needs: [triage, totals], approval: "Order {{run.part}}?", input: "{{steps.totals.result}}"}
  - {id: reply, needs: [sign_off], agent: flow-desk, input: Tell them., conversation: case}
"""  # noqa: E501
SLOWLY = {"timeout": 90_000}  # the worker may have yet to load the libraries for models and tools


@pytest.mark.full
def test_a_workflow_is_written_run_denied_retried_and_finished(product, scripted, mcp_server, page):
    provider = {"name": "flows", "kind": "openai-compatible", "base_url": scripted.base_url()}
    prices = {"input_usd_per_million": 3, "output_usd_per_million": 15}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": "flows", "api_name": "plain", **prices})
    product.api("POST", "/servers", {"name": "flow-sums", "url": mcp_server.url})
    desk = {"model": "flows:plain", "description": script({"text": "<b>Urgent</b>"})}
    product.api("PUT", "/agents/flow-desk/document", desk)

    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/workflows/workflow/add/")
    page.get_by_label("Document", exact=True).fill(f"name: reorder\n{DOCUMENT}")
    page.get_by_role("button", name="Save").click()
    page.locator("#run [name=input]").fill('{"part": "A-114"}', **SLOWLY)
    page.locator("#run").get_by_role("button", name="Run").click()

    status, drawn = page.locator("#status"), page.locator("[data-step=sign_off]")
    expect(status).to_have_text("waiting", **SLOWLY)
    expect(drawn).to_have_attribute("data-status", "waiting")
    expect(page.locator("[data-approval]")).to_be_visible()
    page.locator("[data-step=triage]").click()
    expect(page.locator("#step-triage [data-value=result]")).to_contain_text("<b>Urgent</b>")

    inbox = page.context.new_page()

    def decide(verdict):
        inbox.goto(f"{product.url}/chat/approvals")
        card = inbox.locator(".approval", has_text="Order A-114?")
        card.get_by_role("button", name=verdict).click()
        page.bring_to_front()

    decide("Deny")
    expect(status).to_have_text("failed")
    expect(page.locator("#step-triage")).to_have_attribute("open", "")
    page.get_by_role("button", name="Retry").click()
    expect(status).to_have_text("waiting")
    decide("Approve")
    expect(status).to_have_text("succeeded")
    expect(drawn).to_have_attribute("data-status", "succeeded")
    expect(page.locator("[data-value=output]")).to_contain_text("<b>Urgent</b>")
    assert (len(scripted.requests()), len(mcp_server.calls)) == (2, 4)

    page.locator("[data-step=manual]").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().stat().st_size == 70_002
    page.locator("[data-step=totals]").click()
    page.get_by_role("link", name="See all 3 items").click()
    page.get_by_text("totals[2]").click()
    expect(page.locator("#step-totals-2 [data-value=result]")).to_contain_text("43")
    expect(page.locator("#step-totals-2 [data-value=input] dd").first).to_be_visible()
