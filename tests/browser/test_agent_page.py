import json

import pytest
from playwright.sync_api import expect

LINES = {"type": "array", "items": {"$ref": "#/$defs/Line"}, "minItems": 1}
CONTRACT = {
    "properties": {"lines": LINES, "total": {"type": "number", "minimum": 0}},
    "$defs": {"Line": {"type": "object", "properties": {"part": {"type": "string"}}}},
}


@pytest.mark.full
def test_an_agent_is_built_copied_archived_and_found(product, scripted_server, page):
    provider = {"name": "building", "kind": "openai-compatible"}
    product.api("POST", "/providers", provider | {"base_url": scripted_server.base_url()})
    product.api("POST", "/models", {"provider": "building", "api_name": "plain"})
    skill = {"name": "built-tone", "description": "How we write.", "content": "Be kind."}
    product.api("POST", "/skills", skill)
    basics = {"description": "Be brief.", "model": "building:plain"}
    product.api("PUT", "/agents/built-scout/document", basics | {"summary": "Finds spare parts"})
    desk = product.api("PUT", "/agents/built-desk/document", basics | CONTRACT)
    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/agents/agent/{desk['id']}/change/")

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def save():
        press("Save")
        expect(page.locator("#save-state")).to_have_text("Saved")
        return product.api("GET", "/agents/built-desk/document")

    before = product.api("GET", "/agents/built-desk/revisions")
    page.get_by_label("May be empty").first.check()
    page.get_by_label("May be empty").first.uncheck()
    save()
    assert product.api("GET", "/agents/built-desk/revisions") == before

    page.get_by_label("Add a skill").fill("built-t")
    page.get_by_role("button", name="built-tone How we write.").click()
    page.get_by_label("When built-tone is loaded").select_option("match")
    page.get_by_label("Add a sub-agent").fill("SPARE finds")
    page.get_by_role("button", name="built-scout").click()

    fields = page.locator("contract-builder .built > ul > li")
    fields.nth(1).get_by_label("Description").fill("With tax")
    assert fields.nth(1).get_by_label("Description").bounding_box()["height"] < 45  # one line
    press("Add a field")
    fields.last.get_by_label("Field").fill("total")
    fields.last.get_by_label("Type").select_option("choice")
    fields.last.get_by_label("Choices").fill("paid\ndue, or late\n")
    press("Save")  # refused in the page: two fields have one name
    expect(fields.last.get_by_label("Field")).to_be_focused()
    fields.last.get_by_label("Field").fill("status")
    page.get_by_label("Category").select_option("extractor")
    page.get_by_label("Origin").fill("built")
    page.get_by_label("Doctype").fill("bill")
    saved = save()
    assert saved["skills"] == [{"name": "built-tone", "load": "match"}]
    assert (saved["sub_agents"], saved["required"]) == (["built-scout"], ["status"])
    assert (saved["$defs"], saved["extracts"]["doctype"]) == (CONTRACT["$defs"], "bill")
    assert saved["properties"] == {
        "lines": LINES,
        "total": {"type": "number", "minimum": 0, "description": "With tax"},
        "status": {"type": "string", "enum": ["paid", "due, or late"]},
    }

    # JavaScript would sort these names, so the page leaves the schema as text.
    exact = {"serial": {"type": "integer"}, "7": {"type": "string"}}
    page.get_by_role("radio", name="Schema").check()
    page.get_by_label("JSON Schema").fill(json.dumps({"properties": exact}))
    page.get_by_role("radio", name="Fields").click()
    expect(page.get_by_text("cannot be shown as fields")).to_be_visible()
    press("Remove built-scout")
    saved = save()
    assert (saved["properties"], saved["sub_agents"]) == (exact, [])

    with page.expect_download() as download:
        page.get_by_role("link", name="Download YAML").click()
    assert "name: built-desk\n" in download.value.path().read_text()
    press("Duplicate")
    expect(page.get_by_role("heading", name="built-desk-copy", level=2)).to_be_visible()
    press("Archive")
    expect(page.get_by_role("button", name="Restore")).to_be_visible()

    page.goto(f"{product.url}/chat/")
    press("Find an agent")
    page.get_by_label("Name or summary").fill("built-")
    expect(page.locator("#finder strong")).to_have_text(["built-desk", "built-scout"])
    page.get_by_label("Name or summary").fill("finds spare")
    page.keyboard.press("Enter")
    expect(page.locator("#greeting")).to_contain_text("Finds spare parts")


@pytest.mark.full
def test_a_new_agent_that_is_refused_shows_why(product, scripted_server, page):
    provider = {"name": "refusing", "kind": "openai-compatible"}
    product.api("POST", "/providers", provider | {"base_url": scripted_server.base_url()})
    product.api("POST", "/models", {"provider": "refusing", "api_name": "plain"})
    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/agents/agent/add/")
    page.get_by_label("Name", exact=True).fill("shared-with-nobody")
    page.get_by_role("textbox", name="Prompt").fill("Be brief.")
    page.get_by_label("Model", exact=True).select_option("refusing:plain")
    page.get_by_label("Visibility").select_option("org")

    page.get_by_role("button", name="Create agent").click()

    expect(page.get_by_text("Name the organization to share it with.")).to_be_in_viewport()
