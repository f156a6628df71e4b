"""Pages work under their content security policy, in Chromium, whose fixture fails on a breach."""

import http.client

import pytest
from playwright.sync_api import expect

from agentconsole.console.navigation import PAGES
from core import content_policy

pytestmark = pytest.mark.full


def test_every_page_in_the_sidebar_draws(page, product):
    page.goto(product.sign_in_link())
    for link in PAGES:
        assert page.goto(product.url + link).ok, link
        expect(page.locator("[x-cloak]")).to_have_count(0)  # so Alpine.js has been through it


def test_the_api_reference_lists_the_routes(page, product):
    page.goto(f"{product.url}/api/docs")
    page.locator(".opblock-tag[data-tag=agents]").click(timeout=90_000)  # the schema takes a while
    expect(page.locator("#operations-agents-agents_list")).to_contain_text("/api/v1/agents")


@pytest.mark.parametrize("path", ["/chat/", "/admin/agents/agent/"])
def test_markup_that_got_into_a_page_runs_no_handler_and_fetches_nothing(browser, product, path):
    elsewhere = f"http://localhost:{product.port}/static/console/icon.svg"
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(product.sign_in_link())
        page.goto(product.url + path)
        refused = page.evaluate(
            """markup => new Promise(resolve => {
              const seen = [];
              addEventListener("securitypolicyviolation", (event) => {
                if (seen.push(event.effectiveDirective) === 2) resolve(seen);
              });
              setTimeout(resolve, 20000, seen);
              document.body.insertAdjacentHTML("beforeend", markup);
            })""",
            f'<img src="{elsewhere}" onerror="window.ran = true">',
        )
        assert sorted(refused) == ["img-src", "script-src-attr"]
        assert page.evaluate("window.ran") is None


def test_the_web_servers_own_error_page_has_the_policy(product):
    connection = http.client.HTTPConnection("127.0.0.1", product.port)
    connection.request("GET", "/", headers={"X-Note": "a form feed: \f."})
    response = connection.getresponse()
    assert response.status == 400 and b"Daphne" in response.read()
    assert response.headers[content_policy.HEADER] == content_policy.FOR_PAGES
    connection.close()
