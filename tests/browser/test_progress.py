"""The card that shows how far a request has come, in Chromium. A lock holds each request up."""

from contextlib import contextmanager

import psycopg
import pytest
from playwright.sync_api import expect

from agentconsole.home import DATABASE_NAME, DATABASE_USER

pytestmark = pytest.mark.full

# Playwright will not look into a page that is being left, so the page says what it shows.
TELL_CARD = """new MutationObserver(
  () => console.log(document.querySelector(".ac-progress")?.innerText)
).observe(document.body, { childList: true, subtree: true })"""


@contextmanager
def holding(product, table):
    host = str(product.home.sockets_folder)
    with psycopg.connect(host=host, user=DATABASE_USER, dbname=DATABASE_NAME) as database:
        database.execute(f"LOCK {table} IN SHARE MODE")
        yield


def add_agent(product, scripted, name):
    """Gives the id of its model. The provider has a spare one too."""
    provider = {"name": name, "kind": "openai-compatible", "base_url": scripted.base_url()}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": name, "api_name": "spare"})
    model = product.api("POST", "/models", {"provider": name, "api_name": "plain"})
    document = {"description": "Be brief.", "model": f"{name}:plain"}
    product.api("PUT", f"/agents/{name}/document", document)
    return model["id"]


def test_a_file_is_counted_as_it_is_sent_and_then_as_it_is_worked_on(page, product, scripted):
    add_agent(product, scripted, "slow-import")
    suite = product.api("POST", "/suites", {"name": "slow-import", "agent": "slow-import"})
    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/evals/suite/{suite['id']}/import-cases/")
    table = "input\n" + "".join(f"Question {n}{' again' * 170}\n" for n in range(1200))
    file = {"name": "cases.csv", "mimeType": "text/csv", "buffer": table.encode()}
    page.locator("#file").set_input_files(file)
    add, card = page.get_by_role("button", name="Add 1,200 cases"), page.locator(".ac-progress")
    expect(add).to_be_visible()
    expect(card).to_have_count(0)

    page.route("**/import-cases/", lambda at: at.fulfill(status=502, body="<h1>Down</h1>"), times=1)
    add.click()
    expect(page.locator("#refusal")).to_contain_text("The server answered 502. Reload the page")

    link = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 400_000}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", link)
    with holding(product, "evals_case"):
        add.click()
        expect(card).to_contain_text("of 1.2 MB")
        expect(card).to_contain_text("Checking cases1,200 of 1,200")
        expect(card.get_by_role("progressbar")).to_have_attribute("value", "1200")
    expect(page.get_by_text("Imported 1,200 cases")).to_be_visible()


def test_a_form_shows_its_stage_until_the_next_page_comes(page, product, scripted):
    model = add_agent(product, scripted, "slow-move")
    page.goto(product.sign_in_link())
    replace = f"{product.url}/admin/providers/languagemodel/{model}/replace/"
    page.goto(f"{replace}?successor=slow-move:spare")
    page.evaluate(TELL_CARD)
    shows_stage = page.expect_console_message(lambda said: "Writing revisions" in said.text)
    with holding(product, "agents_revision"), shows_stage:
        page.get_by_role("button", name="Move to").click(no_wait_after=True)
    expect(page.get_by_text("Moved 1 agent")).to_be_visible()
    expect(page.locator(".ac-progress")).to_have_count(0)


def test_the_card_goes_when_a_download_begins(page, product):
    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/privacy/")
    page.evaluate(TELL_CARD)
    shows_card = page.expect_console_message(lambda said: "Working" in said.text)
    with page.expect_download(), holding(product, "accounts_auditentry"), shows_card:
        page.get_by_role("link", name="Export my data").click(no_wait_after=True)
    expect(page.locator(".ac-progress")).to_have_count(0)


def test_a_plain_form_says_that_its_file_is_being_sent(page, product):
    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/agents/skill/import/")
    text = "---\nname: slow-skill\ndescription: Is slow to send.\n---\n" + "Be kind. " * 2000
    file = {"name": "SKILL.md", "mimeType": "text/markdown", "buffer": text.encode()}
    page.locator("[type=file]").set_input_files(file)
    page.evaluate(TELL_CARD)
    link = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 6000}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", link)
    with page.expect_console_message(lambda said: "Sending the file" in said.text):
        page.get_by_role("button", name="Import", exact=True).click(no_wait_after=True)
    expect(page.get_by_role("link", name="slow-skill")).to_be_visible()
