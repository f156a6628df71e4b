"""The sidebar, the tabs, the members' menu and the search box, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.navigation import go_to, press_in_menu

pytestmark = pytest.mark.full

LAPTOP = {"width": 1366, "height": 640}
PHONE = {"width": 360, "height": 700}
OVERFLOW = "box => [box.scrollWidth - box.clientWidth, box.scrollHeight - box.clientHeight]"


def test_the_sidebar_fits_a_laptop_and_the_keyboard_finds_an_agent(product, scripted, new_page):
    provider = {"name": "sought", "kind": "openai-compatible", "base_url": scripted.base_url()}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": "sought", "api_name": "plain"})
    agent = {"description": "Be brief.", "model": "sought:plain"}
    product.api("PUT", "/agents/sought-desk/document", agent)
    page = new_page(viewport=LAPTOP)
    page.goto(product.sign_in_link())
    go_to(page, "Writes")
    assert page.get_by_role("navigation", name="Console").evaluate(OVERFLOW) == [0, 0]
    expect(page.locator("[aria-current]")).to_contain_text(["Catalog", "Writes"])

    page.keyboard.press("Control+k")
    page.keyboard.insert_text("sought")
    expect(page.locator("#found a")).to_have_text(["sought-desk", "sought:plain", "sought"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="sought-desk", exact=True)).to_be_visible()
    assert page.get_by_role("navigation", name="Sections").evaluate(OVERFLOW) == [0, 0]

    page.goto(f"{product.url}/chat/?agent=sought-desk")
    picker, widths = page.get_by_role("combobox", name="Agent", exact=True), set()
    for width in (1280, 1920):
        page.set_viewport_size({"width": width, "height": 800})
        widths.add(picker.bounding_box()["width"])
    assert len(widths) == 1, "The menu has cut the agent's name short."


def test_a_phone_reaches_every_page_of_members_and_the_console(product, new_page):
    page = new_page(viewport=PHONE, has_touch=True, is_mobile=True)
    page.goto(product.sign_in_link())
    members = ("Dashboards", "Memories", "Approvals", "Notices", "Your account", "Privacy")
    for label in (*members, "Rate limits"):
        go_to(page, label)
        expect(page.get_by_role("heading", name=label, level=1)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], label

    press_in_menu(page, "Light or dark")
    expect(page.locator("html.dark")).to_be_attached()
    go_to(page, "Chat")
    expect(page.locator("html.dark")).to_be_attached()
    press_in_menu(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
