"""Search and writes on the running product, with its workers and the local embedding model."""

import pytest
from playwright.sync_api import expect

from tests.support.product import until
from tests.support.queries import CATALOG
from tests.support.records import MEMORY, NOTES, claim, ids, search

SOURCE = "/sources/searched"
FILES = {
    "venues": "id,name,region,rent\nsoho,Soho,london,\n",
    "notes": """id,body,venueId,remark
till,The card reader declined three payments.,soho,
cold,Walk-in chiller was at 9°C overnight; cream thrown out.,soho,
rota,Two waiters called in sick.,soho,""",
}


@pytest.mark.full
def test_notes_are_found_by_meaning_and_a_claim_is_recalled_at_once(product, page):
    def ask(query):
        return product.api("POST", f"{SOURCE}/run_query", {"query": query})

    source = product.api("PUT", SOURCE, {"datasets": [CATALOG["datasets"][0], NOTES, MEMORY]})
    for name, text in FILES.items():
        product.api("POST", f"{SOURCE}/datasets/{name}/rows", files={"file": ("rows.csv", text)})
    until(lambda: product.api("GET", f"{SOURCE}/embeddings")["results"][0]["embedded"] == 3)
    found = ask(search("refrigeration problems"))
    assert ids(found)[0] == "cold"

    evidence = [{"executionReceipt": found["executionReceipt"]}]
    claims = [
        claim("staff", "The kitchen is short of people at weekends."),
        claim("chiller", "A failing compressor spoiled the dairy.", evidence=evidence),
    ]
    write = {"dataset": "memory", "records": claims, "idempotencyKey": "first"}
    watermark = product.api("POST", f"{SOURCE}/put_records", write)["writeReceipt"]["watermark"]
    recalled = ask(search("why did milk go off", "memory", "claims", afterWrite=watermark))
    assert ids(recalled) == ["chiller", "staff"]

    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/catalog/source/{source['id']}/change/")
    page.get_by_label("Search body").fill("absent employees")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr").first).to_contain_text("called in sick")
    page.go_back()
    page.locator("#writes").get_by_role("link", name="staff").click()
    page.get_by_role("link", name="Open result 1").click()
    expect(page.locator("tbody tr").first).to_contain_text("Walk-in chiller")
