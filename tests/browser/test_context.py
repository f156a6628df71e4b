import pytest
from playwright.sync_api import expect


@pytest.mark.full
def test_context_tells_of_what_the_memory_panel_switched_on(product, scripted_server, page):
    provider = {"name": "carrying", "kind": "openai-compatible"}
    product.api("POST", "/providers", provider | {"base_url": scripted_server.base_url()})
    product.api("POST", "/models", {"provider": "carrying", "api_name": "plain"})
    keys = {"description": "Be brief.", "model": "carrying:plain", "audience": "system"}
    desk = product.api("PUT", "/agents/carrying-desk/document", keys)
    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/agents/agent/{desk['id']}/change/")
    page.get_by_label("Remember people").check()
    page.get_by_label("Memories", exact=True).fill("7")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#save-state")).to_have_text("Saved")

    field = page.get_by_role("textbox", name="Message")
    field.fill("/context")
    field.press("Enter")
    expect(page.locator(".carried")).to_contain_text("picks up to 7")
    expect(page.locator(".question")).to_have_count(0)
    assert product.api("GET", "/runs?agent=carrying-desk")["results"] == []
