"""The sidebar, the tabs and the search box, in Chromium."""

from operator import attrgetter
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.support.navigation import go_to, press_in_menu

pytestmark = pytest.mark.full

LAPTOP = {"width": 1366, "height": 640}
PHONE = {"width": 360, "height": 700}
OVERFLOW = "box => [box.scrollWidth - box.clientWidth, box.scrollHeight - box.clientHeight]"
LAY_A_BUTTON_OVER = """(main) => {
  const button = Object.assign(document.createElement("button"), { id: "behind", textContent: 0 });
  button.style.cssText = "position: fixed; inset: auto 0 0; width: 100%; height: 5rem; z-index: 99";
  button.onclick = () => button.textContent++;
  main.append(button);
}"""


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
    assert len(widths) == 1, "The header has cut the agent's name short."

    page.keyboard.press("Control+k")
    page.keyboard.insert_text("sought-desk")
    with page.expect_navigation():
        page.locator("#found").get_by_role("link", name="sought-desk").click()
    expect(page.get_by_role("navigation", name="Sections")).to_be_visible()


def test_the_sidebar_is_drawn_alike_in_chat_and_stays_folded_there(product, new_page):
    page = new_page(viewport=LAPTOP)
    page.goto(product.sign_in_link())
    sidebar, drawn = page.get_by_role("complementary", name="Sidebar"), []
    for label in ("Agents", "Chat"):
        go_to(page, label)
        expect(sidebar.locator("[aria-current]")).to_contain_text([label])
        drawn.append([link.bounding_box() for link in sidebar.locator("li a").all()])
    assert drawn[0] == drawn[1]

    fold = page.get_by_role("button", name="Sidebar")
    fold.click()
    expect(sidebar).to_be_hidden()
    page.goto(f"{product.url}/admin/")
    expect(fold).to_have_attribute("aria-expanded", "false")
    expect(sidebar).to_be_hidden()
    fold.click()
    expect(sidebar).to_be_visible()


def test_the_count_of_approvals_keeps_up_in_chat(product, page):
    page.goto(product.sign_in_link())
    go_to(page, "Chat")
    page.route("**/chat/approvals/count", lambda route: route.fulfill(json={"count": 73}))
    page.evaluate("dispatchEvent(new Event('visibilitychange'))")
    expect(page.get_by_role("link", name="Approvals")).to_contain_text("73")


@pytest.mark.parametrize(("role", "of_staff"), [("member", []), ("admin", ["Rate limits"])])
def test_a_phone_reaches_every_page(product, new_page, role, of_staff):
    product.api("POST", "/users", {"username": f"{role}-on-a-phone", "role": role})
    page = new_page(viewport=PHONE, has_touch=True, is_mobile=True)
    page.goto(product.sign_in_link(f"{role}-on-a-phone"))
    of_all = ["Dashboards", "Memories", "Approvals", "Notices", "Your account", "Privacy"]
    for label in of_all + of_staff:
        go_to(page, label)
        expect(page.get_by_role("heading", name=label, level=1)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], label

    press_in_menu(page, "Light or dark")
    expect(page.locator("html.dark")).to_be_attached()
    go_to(page, "Chat")
    expect(page.locator("html.dark")).to_be_attached()
    press_in_menu(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


@pytest.mark.parametrize("press", ["touchscreen.tap", "mouse.click"])
@pytest.mark.parametrize(
    ("role", "link"),
    [("member", "/chat/approvals"), ("author", "/chat/approvals"), ("author", "/admin/")],
)
def test_closing_a_phones_menu_presses_nothing_behind_it(product, new_page, role, link, press):
    name = f"{role}-{uuid4().hex[:8]}"
    product.api("POST", "/users", {"username": name, "role": role})
    page = new_page(viewport=PHONE, has_touch=True, is_mobile=True)
    page.goto(product.sign_in_link(name))
    page.goto(product.url + link)
    tap, menu = attrgetter(press)(page), page.locator("#nav-sidebar, #site")
    page.locator("main").evaluate(LAY_A_BUTTON_OVER)
    page.get_by_role("button", name="Menu", exact=True).click()
    expect(menu).to_be_visible()

    corner = (PHONE["width"] - 20, PHONE["height"] - 20)
    tap(*corner)
    expect(menu).to_be_hidden()
    page.wait_for_timeout(500)  # a touch's click comes after the touch has ended
    expect(page.locator("#behind")).to_have_text("0")
    tap(*corner)
    expect(page.locator("#behind")).to_have_text("1")


def test_the_search_box_says_so_when_it_gets_no_answer(product, page):
    page.goto(product.sign_in_link())
    box, found = page.get_by_label("Find anything"), page.locator("#found")
    page.route("**/admin/search/*", lambda route: route.abort(), times=1)
    box.fill("budgets")
    expect(found).to_contain_text("The search did not answer.")
    box.fill("ledger")
    expect(found.get_by_role("link")).to_have_text(["Spending / Ledger"])

    page.context.clear_cookies()
    box.fill("jobs")
    expect(found).to_contain_text("Check that you are signed in")
    expect(box).to_be_focused()
    assert "Sign in" not in page.title()
