"""A member chats from a desk, and from a phone."""

import pytest
from playwright.sync_api import expect

from tests.support.product import until
from tests.support.scripted import script

pytestmark = pytest.mark.full

SCREENS = {
    "desk": {},
    "phone": {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True},
}
AGENT = "returns-desk"
QUESTION = "Is the brass valve under warranty?"


@pytest.fixture(scope="module")
def agent(product, scripted_server):
    url = scripted_server.base_url()
    product.api("POST", "/providers", {"name": AGENT, "kind": "openai-compatible", "base_url": url})
    product.api("POST", "/models", {"provider": AGENT, "api_name": "plain"})
    file = ("warranty.md", b"# Warranty\n\nA brass valve is under warranty for two years.")
    document = product.api("POST", "/documents", files={"file": file}, data={"scope": "/warranty"})
    keys = {"model": f"{AGENT}:plain", "visibility": "public", "scopes": ["/warranty"]}
    prompt = script({"text": "Yes, for two years."})
    product.api("PUT", f"/agents/{AGENT}/document", {"description": prompt, **keys})
    until(lambda: product.api("GET", f"/documents/{document['id']}")["status"] == "ready", 120)


def talk_at_length(product, page):
    """The question lies a screen or two back, in a conversation that others have followed."""
    csrf = {"X-CSRFToken": page.locator("[name=csrfmiddlewaretoken]").first.input_value()}

    def post(route, **body):
        return page.request.post(f"{product.url}/api/v1{route}", data=body, headers=csrf).json()

    conversation = None
    for text in ["Hello", QUESTION, *(f"Thank you ({n})" for n in range(4))]:
        run = post("/runs", agent=AGENT, input=text, conversation=conversation)
        conversation, route = run["conversation"], f"/runs/{run['id']}"
        until(lambda route=route: product.api("GET", route)["status"] == "succeeded", 60)
    for number in range(4):
        post("/conversations", title=f"Order {number}")


@pytest.mark.parametrize("screen", SCREENS)
def test_a_member_finds_edits_and_reports(product, agent, signed_in, scripted, screen):
    product.api("POST", "/users", {"username": f"on-a-{screen}", "role": "member"})
    page = signed_in(product, f"on-a-{screen}", **SCREENS[screen])
    talk_at_length(product, page)
    # So that it takes several requests to get that far back, as it would past 200 conversations.
    page.route(
        "**/search?words=*&limit=200",
        lambda route: route.continue_(url=route.request.url.replace("limit=200", "limit=2")),
    )
    listed = page.get_by_role("navigation", name="Conversations")
    questions, answers = page.get_by_role("article", name="You"), page.locator(".answer")

    def button(name, within=page):
        return within.get_by_role("button", name=name, exact=True)

    def show_the_list():
        if screen == "phone":
            button("Conversations").tap()

    show_the_list()
    page.get_by_label("Search conversations").fill("valve brass")
    found = listed.get_by_role("listitem").filter(has_text=QUESTION)
    expect(found).to_contain_text("Hello")
    found.get_by_role("link").click()
    expect(questions.filter(has_text=QUESTION)).to_be_in_viewport()

    show_the_list()
    found.hover()
    button("Rename", found).click()
    page.get_by_role("textbox", name="Title").fill("Valve warranty")
    button("Save").click()
    expect(found).to_contain_text("Valve warranty")
    found.hover()
    with page.expect_download() as export:
        button("Export", found).click()
    assert export.value.suggested_filename == "valve-warranty.txt"
    assert "Yes, for two years.\n[Source: warranty.md]" in export.value.path().read_text()
    page.keyboard.press("Escape")

    button("Edit").nth(1).click()
    wording = page.get_by_role("textbox", name="New wording")
    expect(wording).to_have_value(QUESTION)
    wording.fill(" ")
    button("Ask again").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_have_text("The message is empty.")
    wording.fill("How long is the warranty?")
    button("Ask again").click()
    expect(questions).to_have_text(["Hello", "How long is the warranty?"])
    expect(answers.last).to_have_attribute("data-status", "succeeded")
    assert QUESTION not in str(scripted.requests()[-1])
    edited = page.url
    button("Open the original").click()
    expect(questions).to_have_count(6)
    page.goto(edited)
    expect(questions).to_have_count(2)

    with page.expect_file_chooser() as choosing:
        button("Attach files or images").click()
    receipt = {"name": "receipt.txt", "mimeType": "text/plain", "buffer": b"Bought in March."}
    choosing.value.set_files(receipt)
    page.get_by_role("textbox", name="Message").fill("Does the warranty cover this valve?")
    button("Send").click()
    answer = answers.nth(2)
    expect(answer).to_have_attribute("data-status", "succeeded")
    expect(button("Edit").last).to_be_enabled()
    assert "Bought in March." in str(scripted.requests()[-1])

    button("warranty.md", answer).click()
    expect(page.get_by_role("complementary", name="Passages")).to_contain_text("for two years")
    button("Close").click()
    button("Thumbs down", answer).click()
    page.get_by_role("textbox", name="Comment").fill(f"It is three years, on a {screen}.")
    button("Send comment").click()
    until(lambda: f"years, on a {screen}" in str(product.api("GET", "/feedback")), 20)
