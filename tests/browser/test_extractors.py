"""From a labelled upload to a spreadsheet, in Chromium, on the real workers."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.scripted import script

OUTPUT = {"number": "000417", "lines": [{"part": "<b>CW-100</b>", "quantity": 10}]}


@pytest.mark.full
def test_a_labelled_upload_is_extracted_shown_and_exported(product, scripted, page, tmp_path):
    provider = {"name": "extracting", "kind": "openai-compatible", "base_url": scripted.base_url()}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": "extracting", "api_name": "plain"})
    (file := tmp_path / "invoice.txt").write_text("Invoice 000417, for ten ballast valves.")

    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/knowledge/document/?folder=/extracted")
    page.get_by_text("Label new files").click()
    page.get_by_label("Origin").fill("browser")
    page.get_by_label("Doctype").fill("invoice")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload files").first.click()
    chooser.value.set_files(file)
    expect(page.get_by_text("Uploaded 1 file")).to_be_visible()
    page.get_by_role("link", name="invoice.txt").click()
    panel = page.locator("#extracted")
    expect(panel).to_contain_text("No agent extracts", timeout=90_000)

    reader = {
        "description": script({"text": json.dumps(OUTPUT)}),
        "model": "extracting:plain",
        "category": "extractor",
        "extracts": {"origin": "browser", "doctype": "invoice"},
        "properties": {"number": {"type": "string"}, "lines": {"type": "array"}},
    }
    product.api("PUT", "/agents/invoice-reader/document", reader)
    panel.get_by_role("button", name="Extract again").click()
    expect(panel).to_contain_text("<b>CW-100</b>", timeout=60_000)
    panel.get_by_role("link", name="All by this agent").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export as CSV").click()
    _, row = download.value.path().read_text("utf-8-sig").splitlines()
    assert '"invoice.txt","/extracted"' in row and '"\'000417"' in row
