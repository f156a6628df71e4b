"""A source from a spreadsheet to a grant, in Chromium, on the running product."""

import pytest
from playwright.sync_api import expect

WASTE = "Waste\n\nID;Day;Cost (£);Region\n1;03/04/2026;1,50;london\n2;05/04/2026;2,00;north\n"


@pytest.mark.full
def test_a_file_becomes_a_partitioned_dataset_with_a_grant(product, page):
    product.api("POST", "/users", {"username": "source-reader", "role": "member"})
    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/catalog/source/add/")
    page.locator("[name=name]").fill("kitchen")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Add from a file").click()
    file = {"name": "waste.csv", "mimeType": "text/csv", "buffer": WASTE.encode()}
    page.locator("#file").set_input_files(file)
    expect(page.locator("#problems")).to_contain_text("ambiguous")
    expect(page.locator("#load")).to_be_disabled()
    page.locator("[name=field-1-name]").fill("occurredOn")
    page.get_by_label("Date order").select_option("day-first")
    expect(page.locator("#sample")).to_contain_text("2026-04-03")
    page.locator("[name=field-2-description]").fill("What the goods cost.")
    page.locator("#load").click()
    expect(page.locator("#datasets")).to_contain_text("2 rows")

    page.get_by_label("Edit waste").click()
    page.get_by_role("button", name="Add partition").click()
    page.locator("[name=partitions-0-name]").fill("region")
    page.locator("[name=partitions-0-path]").fill("region")
    page.get_by_role("button", name="Add default filter").click()
    page.locator("[name=defaults-0-field]").fill("cost")
    page.locator("[name=defaults-0-value]").fill("x")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("[data-part=defaults]")).to_contain_text("an amount")
    page.locator("[data-part=defaults]").get_by_label("Remove").check()
    page.get_by_role("button", name="Save").click()

    page.get_by_role("link", name="Add a grant").click()
    page.get_by_label("Username").fill("source-reader")
    page.get_by_label("waste").check()
    page.get_by_label("region").fill("london")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#grants")).to_contain_text("capabilities: waste · region: london")
    (waste,) = product.api("GET", "/sources/kitchen")["datasets"]
    assert [field["name"] for field in waste["fields"]] == ["id", "occurredOn", "cost", "region"]
    assert waste["fields"][2]["description"] == "What the goods cost."
