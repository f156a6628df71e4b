"""Importing and editing cases, in Chromium."""

import pytest
from playwright.sync_api import expect

NAME = "case-desk"


@pytest.mark.full
def test_a_files_columns_are_corrected_and_a_case_gains_a_turn(page, product, scripted):
    provider = {"name": NAME, "kind": "openai-compatible", "base_url": scripted.base_url()}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": NAME, "api_name": "plain"})
    document = {"description": "Be brief.", "model": f"{NAME}:plain"}
    product.api("PUT", f"/agents/{NAME}-scout/document", document)
    document["sub_agents"] = [f"{NAME}-scout"]
    agent = product.api("PUT", f"/agents/{NAME}/document", document)

    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/agents/agent/{agent['id']}/change/")
    page.get_by_role("link", name="Add a suite").click()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Import a file").click()
    table = "Frage;Answer;Tools\nWhen do you open?;At 9;none\nIs A-114 in stock?;37;stock, price\n"
    file = {"name": "cases.csv", "mimeType": "text/csv", "buffer": table.encode()}
    page.locator("#file").set_input_files(file)
    expect(page.locator("#preview")).to_contain_text("No column is the input")
    page.get_by_label("Frage").select_option(label="Input")
    page.get_by_role("button", name="Add 2 cases").click()

    page.get_by_role("link", name="When do you open?").click()
    expect(page.get_by_label("No tool may be called")).to_be_checked()
    page.get_by_role("button", name="Add a turn").click()
    page.keyboard.type("And on Sunday?")
    page.get_by_role("button", name=f"+ {NAME}-scout").click()
    page.get_by_text("Stricter checks").click()
    page.get_by_role("button", name="Add a field").click()
    page.keyboard.type("days")
    page.get_by_label("Type").select_option("list")
    page.get_by_label("Type").last.select_option("group")
    page.get_by_role("button", name="Save", exact=True).click()  # refused: the group is empty
    expect(page.get_by_label("Type").last).to_be_focused()
    page.get_by_role("button", name="Add to this group").click()
    page.keyboard.type("opens")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("link", name="And on Sunday?").click()
    page.get_by_label("Type").last.select_option("integer")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_label("Tick And on Sunday?").check()
    expect(page.locator("#id_which")).to_have_value("ticked")

    case = product.api("GET", f"/suites/{NAME}-cases/cases")["results"][0]
    assert [line["text"] for line in case["input"]] == ["When do you open?", "And on Sunday?"]
    day = {"type": "object", "properties": {"opens": {"type": "integer"}}, "required": ["opens"]}
    assert case["expected"].pop("json_schema") == {
        "type": "object",
        "properties": {"days": {"type": "array", "items": day}},
        "required": ["days"],
    }
    assert case["expected"] == {"answer": "At 9", "tools": [], "agents": [f"{NAME}-scout"]}
