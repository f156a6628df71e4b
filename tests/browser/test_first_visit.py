"""From the link that `up` prints to a streamed reply, and on to a changed agent and its run."""

import re
import stat

import pytest
from playwright.sync_api import expect

from tests.support.product import Product, free_port, until
from tests.support.scripted import ECHO, call, script

KEY = "first-visit-key-51c7"
KEEP_EACH_STATE = """({ shadowRoot }) => {
  window.states = [];
  new MutationObserver(() => states.push(shadowRoot.textContent))
    .observe(shadowRoot, { subtree: true, childList: true, characterData: true });
}"""


@pytest.fixture
def fresh():
    """Not the shared product: a first visit needs one that starts from nothing."""
    with Product() as product:
        yield product.start()


@pytest.mark.full
def test_a_first_visit_leads_to_a_streamed_reply_and_a_changed_agent(
    fresh, page, scripted, mcp_server
):
    assert stat.S_IMODE(fresh.home.master_key_file.stat().st_mode) == 0o600
    page.goto(until(lambda: re.search(r"http\S+/sign-in/\S+", fresh.output))[0])
    chat = page.locator("agent-chat")
    chat.evaluate(KEEP_EACH_STATE)
    connect_after_two_mistakes(page, fresh, scripted)

    expect(chat).to_contain_text("w199")
    assert any("w0" in text and "w199" not in text for text in page.evaluate("states"))
    assert scripted.requests()[-1]["headers"]["authorization"] == f"Bearer {KEY}"
    assert KEY not in page.content() + fresh.output

    fresh.api("POST", "/servers", {"name": "sums", "url": mcp_server.url})
    page.get_by_role("link", name="Write its prompt").click()
    edit_and_try(page, fresh)
    refuse_to_overwrite(page, fresh)

    page.goto(f"{fresh.url}/admin/")
    page.get_by_role("link", name="assistant@2").click()
    expect(page.locator("#timeline")).to_contain_text("sums__add")
    expect(page.locator("#context")).to_contain_text("Do sums.")
    expect(page.locator("#cost")).to_have_text("unknown")


def connect_after_two_mistakes(page, product, scripted):
    problem = page.locator("#problem")
    page.get_by_label("Another server").check()
    page.get_by_label("API key").fill(KEY)
    page.get_by_label("Address").fill(f"http://127.0.0.1:{free_port()}/v1")
    page.get_by_role("button", name="Connect").click()
    expect(problem).to_contain_text("could not be reached")

    page.get_by_label("Address").fill(scripted.base_url())
    page.get_by_role("button", name="Connect").click()
    page.locator("#listed").select_option(label="Another, by name…")
    page.get_by_label("Model name").fill("fail-401")
    page.get_by_role("button", name="Say hello").click()
    expect(problem).to_have_text("The key was refused.")
    assert product.api("GET", "/providers")["results"] == []

    page.locator("#listed").select_option("words-200-20")
    page.get_by_role("button", name="Say hello").click()


def edit_and_try(page, product):
    prompt = f"Do sums.\n{script(call('add', a=4000, b=321), ECHO)}"
    page.get_by_label("Prompt", exact=True).fill(prompt)
    page.get_by_label("Chosen tools").check()
    page.get_by_role("checkbox", name=re.compile("^add")).check()
    expect(page.locator("#save-state")).to_have_text("Unsaved edits")
    page.keyboard.press("Control+S")
    expect(page.locator("#save-state")).to_have_text("Saved")
    saved = product.api("GET", "/agents/assistant/document")
    assert saved["description"] == prompt
    assert saved["tools"] == [{"server": "sums", "tools": ["add"]}]

    chat = page.locator("agent-chat")
    chat.get_by_role("textbox").fill("Add them")
    page.keyboard.press("Enter")
    expect(chat).to_contain_text("4321")


def refuse_to_overwrite(page, product):
    product.api("PUT", "/agents/assistant/document", {"description": "Theirs."})
    page.get_by_label("Prompt", exact=True).fill("Mine.")
    page.locator("#save").click()
    expect(page.locator("#their-prompt")).to_have_text("Theirs.")
    expect(page.get_by_label("Prompt", exact=True)).to_have_value("Mine.")
    page.locator("#save").click()
    expect(page.get_by_text("Version 4 is in use")).to_be_visible()
    expect(page.locator("agent-chat")).to_contain_text("4321")  # saving never reloads the page
