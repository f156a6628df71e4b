"""An author follows a thumbs down to an outdated document, replaces it, and keeps the question."""

import pytest
from playwright.sync_api import expect

from tests.support.navigation import go_to
from tests.support.product import until
from tests.support.scripted import script

pytestmark = pytest.mark.full

AGENT = "refund-desk"
QUESTION = "How many days do I have to return a part?"
COMPLAINT = "It has been sixty days since the spring."


def ask(product, agent, token):
    run = product.api("POST", "/runs", {"agent": agent, "input": QUESTION}, token=token)
    route = f"/runs/{run['id']}"
    until(lambda: product.api("GET", route)["status"] == "succeeded", 60)
    return route


@pytest.fixture
def members_token(product, scripted_server):
    """Three answers cite the policy. One was rated down, and one is by another person's agent."""
    url = scripted_server.base_url()
    product.api("POST", "/providers", {"name": AGENT, "kind": "openai-compatible", "base_url": url})
    product.api("POST", "/models", {"provider": AGENT, "api_name": "plain"})
    for name, role in [("refund-author", "author"), ("refund-member", "member")]:
        product.api("POST", "/users", {"username": name, "role": role})
    author, member = (
        product.command("token", "create", f"refund-{r}") for r in ("author", "member")
    )
    file = ("returns.md", b"# Returns\n\nYou have thirty days to return a part.")
    document = product.api("POST", "/documents", files={"file": file}, data={"scope": "/refunds"})
    keys = {"model": f"{AGENT}:plain", "visibility": "public", "scopes": ["/refunds"]}
    keys["description"] = script({"text": "Thirty days."})
    product.api("PUT", f"/agents/{AGENT}/document", keys, token=author)
    product.api("PUT", "/agents/refund-office/document", keys)
    until(lambda: product.api("GET", f"/documents/{document['id']}")["status"] == "ready", 120)
    *_, last = (ask(product, agent, member) for agent in ("refund-office", AGENT, AGENT))
    product.api("PUT", f"{last}/feedback", {"rating": "down", "comment": COMPLAINT}, token=member)
    return member


def test_a_bad_answer_leads_to_its_document_and_to_a_case(product, members_token, signed_in):
    page = signed_in(product, "refund-author")
    cited_by = page.locator("#cited-by").get_by_role("listitem")

    def replace_with(name, content):
        with page.expect_file_chooser() as choosing:
            page.get_by_role("button", name="Replace").click()
        choosing.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})

    go_to(page, "Feedback")
    page.get_by_role("link", name=COMPLAINT).click()
    expect(page.locator("#citations")).to_contain_text("thirty days to return")
    page.get_by_role("link", name="Other answers that cited it").click()
    expect(cited_by).to_contain_text(["Thumbs down", AGENT])
    expect(cited_by).to_have_count(2)

    replace_with("returns.pdf", b"%PDF-1.7")
    expect(page.locator("#replacing")).to_contain_text("another type of file")
    replace_with("Returns (spring).md", b"# Returns\n\nYou have sixty days to return a part.")
    expect(page.locator("#contents")).to_contain_text("sixty days")
    assert "sixty" in str(product.api("GET", ask(product, AGENT, members_token))["citations"])
    page.reload()
    expect(cited_by).to_contain_text(["version 2", "version 1", "version 1"])
    cited_by.get_by_role("link", name="version 1").first.click()
    expect(cited_by).to_have_count(2)

    cited_by.filter(has_text="Thumbs down").get_by_role("link").click()
    expect(page.locator("#citations")).to_contain_text("replaced since")
    page.get_by_role("button", name="Make a case").click()
    page.get_by_label("Reference answer").fill("Sixty days.")
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).click()
    (case,) = product.api("GET", f"/suites/{AGENT}-cases/cases")["results"]
    assert case["input"] == QUESTION and "Sixty days." in str(case)
    go_to(page, "Feedback")
    expect(page.get_by_text("Nothing to handle")).to_be_visible()
