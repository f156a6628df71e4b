"""axe-core finds nothing serious on the main pages of the console, or on those of members."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.product import Product, migrated, until
from tests.support.scripted import call, script

pytestmark = pytest.mark.full

DESK = "sample-parts-desk"
WIDE_TABLE = "\n".join("|" + f"{cell}|" * 30 for cell in ("Heading", "-", "Value"))
MARKDOWN = f"**$48**, by [the list](https://example.org).\n\n```py\nx = 'a'\n```\n\n{WIDE_TABLE}"
ANSWER = script({"text": MARKDOWN})
ORDER = script(call("place_order", part="ballast valve", quantity=2))
PHONE = {"width": 390, "height": 760}
FIRST_ROW = "#result_list tbody a, a[href*='/knowledge/document/'][href$='/change/']"
# The lists share their template, as the plain forms do, so a few stand for the rest.
CONSOLE_PAGES = [
    *("", "agents/agent/", "knowledge/document/", "runs/run/", "runs/feedback/"),
    *("spending/budget/", "accounts/user/add/", "schedules/schedule/add/"),
]
FIRST_ROWS_OF = [
    *(f"agents/agent/?q={DESK}", "runs/run/", "knowledge/document/?folder=/sample/specs"),
    *("workflows/workflow/", "workflows/workflowrun/", "catalog/source/", "providers/provider/"),
    *("tools/server/", "evals/suite/", "evals/evalrun/"),
]
MEMBERS_PAGES = [
    *("/chat/approvals", "/chat/memories", "/dashboards/"),
    *("/account/", "/account/notices/", "/privacy/"),
]
# The theme changes only colours, so dark needs only these rules.
COLOUR_RULES = {"runOnly": ["color-contrast", "link-in-text-block"]}
AUDIT = """async (rules) => {
  document.getAnimations().forEach((each) => each instanceof CSSTransition && each.finish());
  const { violations } = await axe.run({ resultTypes: ["violations"], preload: false, ...rules });
  return violations
    .filter(({ id, impact }) => ["serious", "critical"].includes(impact) || id.endsWith("-main"))
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}"""


def furnish(product, model_url):
    """The sample, and a member who has complained of one answer."""
    provider = {"name": "local", "kind": "openai-compatible", "base_url": model_url}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": "local", "api_name": "plain"})
    product.command("sample", "load")
    product.api("PATCH", "/servers/sample-parts", {"approve": ["place_order"]})
    for name in ("desk", "yard"):
        product.api("POST", "/organizations", {"name": name})
    product.api("POST", "/users", {"username": "m", "role": "member", "organizations": ["desk"]})
    product.api("POST", "/budgets", {"limit_usd": "5", "period": "month", "organization": "yard"})
    token = product.api("POST", "/tokens", {"name": "phone", "user": "m"})["token"]
    run = product.api("POST", "/runs", {"agent": DESK, "input": ANSWER}, token=token)["id"]
    until(lambda: product.api("GET", f"/runs/{run}")["status"] == "succeeded", 120)
    product.api("PUT", f"/runs/{run}/feedback", {"rating": "down"}, token=token)
    product.api("POST", f"/suites/{DESK}/runs", {})
    product.api("POST", "/workflows/sample-stock-report/runs", {})
    until(lambda: product.api("GET", "/eval-runs")["results"][0]["finished_at"], 120)


@pytest.fixture(scope="module")
def furnished(scripted_server):
    with Product() as product:
        furnish(migrated(product).start(), scripted_server.base_url())
        yield product


def faults_of(page):
    """In light and in dark."""
    expect(page.locator("[x-cloak], #usage[aria-busy]")).to_have_count(0)
    page.evaluate(Axe().axe_script)
    for theme, rules in (("dark", COLOUR_RULES), ("light", {})):
        # Or the chat's colours would still be fading: `getAnimations` leaves out shadow trees.
        page.emulate_media(color_scheme=theme, reduced_motion="reduce")
        page.locator("html.dark" if theme == "dark" else "html:not(.dark)").wait_for()
        yield from (f"{page.url}, {theme}, {fault}" for fault in page.evaluate(AUDIT, rules))


def faults_in_console(page, product):
    page.goto(product.sign_in_link())
    for link in CONSOLE_PAGES:
        assert page.goto(f"{product.url}/admin/{link}").ok
        yield from faults_of(page)
    for link in FIRST_ROWS_OF:
        page.goto(f"{product.url}/admin/{link}")
        assert page.goto(page.locator(FIRST_ROW).first.evaluate("link => link.href")).ok
        yield from faults_of(page)
    for link in ("/admin/search/", "/privacy/", "/chat/approvals", "/chat/"):
        page.goto(product.url + link)
        page.get_by_label("Find anything").fill("sample")
        expect(page.locator("#found")).to_contain_text(DESK)
        yield from faults_of(page)
    page.set_viewport_size(PHONE)
    page.get_by_role("button", name="Menu").click()
    yield from faults_of(page)


def faults_for_members(page, product):
    page.goto(f"{product.url}/chat/")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    yield from faults_of(page)
    page.goto(product.sign_in_link("m"))
    page.goto(f"{product.url}/chat/?agent={DESK}")
    expect(page.locator("agent-chat:defined")).to_have_attribute("agent", DESK)
    for message, shown in ((ANSWER, ".answer[data-status=succeeded]"), (ORDER, ".approval")):
        page.get_by_role("textbox", name="Message").fill(message)
        page.keyboard.press("Enter")
        expect(page.locator(shown)).to_be_visible()
    yield from faults_of(page)
    for link in MEMBERS_PAGES:
        assert page.goto(product.url + link).ok
        yield from faults_of(page)
    page.goto(f"{product.url}/chat/approvals")
    page.get_by_role("button", name="Approve").click()
    until(lambda: product.api("GET", "/approvals?status=approved")["results"])
    page.goto(f"{product.url}/chat/approvals?decided")
    expect(page.get_by_text("Approved by")).to_be_visible()
    yield from faults_of(page)
    page.set_viewport_size(PHONE)
    page.get_by_role("button", name="Menu").click()
    yield from faults_of(page)


def test_the_console(furnished, page):
    assert list(faults_in_console(page, furnished)) == []


def test_the_members_pages(furnished, page):
    assert list(faults_for_members(page, furnished)) == []


def test_the_home_page_fetches_the_usage_that_its_address_asks_for(furnished, page):
    page.goto(furnished.sign_in_link())
    expect(page.locator(".usage")).to_contain_text(DESK)
    page.get_by_role("link", name="By person").click()
    expect(page.get_by_role("region", name="Usage by person")).to_contain_text("admin")
    expect(page.get_by_role("heading", name="Usage")).to_be_in_viewport()

    page.route("**/admin/usage/*", lambda route: route.abort())
    page.reload()
    expect(page.locator("#usage")).to_contain_text("Reload the page")


def test_faults_would_be_noticed(furnished, page):
    page.goto(furnished.sign_in_link())
    page.goto(f"{furnished.url}/admin/search/")
    spoilt = '<button></button><p style="color: var(--ac-line)">Too faint</p>'
    page.locator("#content").evaluate("(content, markup) => content.innerHTML = markup", spoilt)
    found = [fault.split(", ", 1)[1].partition(":")[0] for fault in faults_of(page)]
    assert found == ["dark, color-contrast", "light, button-name", "light, color-contrast"]
