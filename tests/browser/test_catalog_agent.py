"""An agent is bound to a catalog in its editor, and its query leads to the whole result."""

import pytest
from playwright.sync_api import expect

from tests.support.scripted import call, script

TOWNS = {"name": "towns", "fields": [{"name": "id", "kind": "id"}], "partitions": {"town": "id"}}
QUERY = {"version": "1", "mode": "records", "from": "towns", "select": ["towns.id"], "take": 5}


@pytest.mark.full
def test_the_panel_binds_and_the_chat_links_to_the_whole_result(product, page, scripted_server):
    url = scripted_server.base_url()
    provider = {"name": "binding", "kind": "openai-compatible", "base_url": url}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": "binding", "api_name": "plain"})
    product.api("PUT", "/sources/atlas", {"datasets": [TOWNS | {"writable": True}]})
    towns = [{"id": name, "value": {}} for name in ("Bath", "Leeds")]
    rows = {"dataset": "towns", "records": towns, "idempotencyKey": "towns"}
    product.api("POST", "/sources/atlas/put_records", rows)
    prompt = script(call("run_query", query=QUERY | {"order": []}), {"text": "One town."})
    product.api("PUT", "/agents/atlas/document", {"description": prompt, "model": "binding:plain"})

    page.goto(product.sign_in_link())
    page.goto(
        f"{product.url}/admin/agents/agent/{product.api('GET', '/agents/atlas')['id']}/change/"
    )
    panel = page.locator("#catalog").get_by_role("group", name="atlas")
    expect(panel.get_by_label("Partitions")).to_be_hidden()
    panel.get_by_role("combobox").select_option("Read only")
    panel.get_by_label("Partitions").fill("town: Bath")
    page.locator("#save").click()
    expect(page.locator("#reach")).to_contain_text("town: Bath")
    page.get_by_role("textbox", name="Message").fill("Which towns?")
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_contain_text("One town.")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open the whole result").click()
    expect(opened.value.locator("table")).to_contain_text("Bath")
    expect(opened.value.locator("table")).not_to_contain_text("Leeds")
