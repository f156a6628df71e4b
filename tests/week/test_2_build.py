"""An author builds a support agent over a folder, with a guarded tool, and shares it."""

import re

import docx
import pytest
from playwright.sync_api import expect

from tests.support.navigation import ask, go_to, press
from tests.support.scripted import ECHO, call, script

pytestmark = pytest.mark.full

FILES = {
    "returns.md": "# Returns\n\nA pump may be returned within forty days, in its own box.",
    "delivery/areas.html": "<h1>Delivery</h1><p>We deliver to the islands on Tuesdays.</p>",
    "prices.csv": "part,price\nimpeller,12.50\nseal,3.10\n",
}
# The scripted model takes its steps from the prompt.
PROMPT = f"Answer from the files.\n{script(call('remember', fact='A pump is coming back'), ECHO)}"


@pytest.fixture
def office(product, scripted):
    """What the admin did the day before."""
    provider = {"name": "desk-models", "kind": "openai-compatible", "base_url": scripted.base_url()}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": "desk-models", "api_name": "plain"})
    for name, role, team in [
        ("care-author", "author", "Customer care"),
        ("care-member", "member", "Customer care"),
        ("yard-member", "member", "Yard"),
    ]:
        product.api("POST", "/invitations", {"people": [name], "role": role, "organization": team})
    yard = {"model": "desk-models:plain", "organization": "Yard", "visibility": "org"}
    product.api("PUT", "/agents/yard-desk/document", {"description": "Be brief.", **yard})
    return product


def test_an_author_builds_an_agent_for_one_team(office, scripted, mcp_server, signed_in, tmp_path):
    add_server(signed_in(office), mcp_server.url)
    author = signed_in(office, "care-author")
    upload(author, tmp_path / "care-files")
    build(author)

    member = signed_in(office, "care-member")
    member.get_by_role("combobox", name="Agent").select_option("care-desk")
    ask(member, "How long may a pump be returned for?")
    card = member.get_by_role("region", name="Approval")
    expect(card).to_contain_text("A pump is coming back", timeout=60_000)
    assert mcp_server.calls == []
    shown = str(scripted.requests()[0]["body"])
    assert "within forty days" in shown and "must be drained first" in shown
    press(card, "Approve")
    expect(member.locator(".answer")).to_contain_text("remembered A pump", timeout=60_000)
    assert mcp_server.calls == [("remember", {"fact": "A pump is coming back"})]

    outsider = signed_in(office, "yard-member")
    expect(outsider.get_by_role("combobox", name="Agent")).to_contain_text("yard-desk")
    assert "care-desk" not in outsider.content()
    outsider.goto(member.url)
    expect(outsider.get_by_text("There is no such conversation")).to_be_visible()
    assert "pump" not in outsider.locator("body").aria_snapshot()


def add_server(admin, address):
    go_to(admin, "Servers")
    admin.get_by_role("link", name=re.compile("^Add .*server")).first.click()
    admin.get_by_role("textbox", name="Name").fill("care-notes")
    admin.get_by_role("textbox", name="Address").fill(address)
    press(admin, "Save")
    expect(admin.get_by_text("was added")).to_be_visible()


def upload(author, folder):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    handbook = docx.Document()
    handbook.add_heading("Returned pumps", 1)
    handbook.add_paragraph("A pump that is returned must be drained first.")
    handbook.save(folder / "handbook.docx")
    go_to(author, "Documents")
    with author.expect_file_chooser() as chooser:
        press(author, "Upload a folder")
    chooser.value.set_files(folder)
    expect(author.get_by_text("Uploaded 4 files")).to_be_visible()
    author.get_by_title("/care-files", exact=True).click()
    author.wait_for_url(re.compile("care-files"))
    expect(author.get_by_role("link", name="4 ready")).to_be_visible(timeout=90_000)


def build(author):
    go_to(author, "Home")
    press(author, "Add agent")
    author.get_by_label("Name", exact=True).fill("care-desk")
    author.get_by_label("Prompt", exact=True).fill(PROMPT)
    author.get_by_label("Model", exact=True).select_option("desk-models:plain")

    folders, warning = author.get_by_label("Folders", exact=True), "no files that you can read in"
    folders.fill("/care-flies\n")
    expect(author.get_by_text(f"{warning} /care-flies")).to_be_visible()
    folders.clear()
    folders.press_sequentially("care")
    press(author, "+ /care-files")
    expect(author.get_by_text(warning)).to_be_hidden()

    tools = author.get_by_role("group", name="care-notes")
    tools.get_by_label("Chosen tools").check()
    tools.get_by_role("checkbox", name="remember").check()
    tools.get_by_text("Choose the tools that wait for a person").click()
    tools.get_by_role("checkbox", name="remember").last.check()

    author.get_by_label("Organization", exact=True).select_option("Customer care")
    author.get_by_label("Visibility").select_option(label="Its organization")
    press(author, "Create agent")
    expect(author.get_by_text("care-desk is ready")).to_be_visible()
