"""Arguments and results as fields: on a page that is served from the files, and in the product."""

import json

import pytest
from django.contrib.staticfiles import finders
from django.utils.html import format_html
from playwright.sync_api import expect

from tests.support.scripted import call, script

pytestmark = pytest.mark.full

PAGE = """<meta charset="utf-8"><link rel="stylesheet" href="/static/runs/output.css">
<script type="module" src="/static/runs/output.js"></script>
<div class="ac-block" data-output>{}</div>"""


@pytest.fixture
def show(page):
    def serve(route):
        route.fulfill(path=finders.find(route.request.url.partition("/static/")[2]))

    def show(text):
        body = format_html(PAGE, text)
        page.route("http://localhost/", lambda at: at.fulfill(body=body, content_type="text/html"))
        page.goto("http://localhost/")

    page.route("**/static/**", serve)
    return show


def test_digits_and_the_order_of_keys_are_as_they_were_written(show, page):
    page.add_init_script("delete JSON.rawJSON")  # which older browsers lack
    show('{"to": 12345678901234567890, "2025": 10.50, "7": -1e-7, "ok": false}')
    expect(page.locator("dt")).to_have_text(["To", "2025", "7", "Ok"])
    expect(page.locator("dd")).to_have_text(["12345678901234567890", "10.50", "-1e-7", "No"])
    assert '"2025": 10.50,\n  "7": -1e-7' in page.locator("pre").text_content()


def test_the_json_behind_the_fields_is_whole(show, page):
    value = [{"a": [], '"]': {}, "b": [1, [None, True]]}, {"a": 'é \\", {:', "b": {"c": ""}}]
    show(json.dumps(value))
    expect(page.locator("th")).to_have_text(["A", '"]', "B"])
    assert page.locator("pre").text_content() == json.dumps(value, indent=2, ensure_ascii=False)


@pytest.mark.parametrize(
    "text", ["[1] is a note", '{"cut": "sho', "[" * 1500 + "]" * 1500], ids=["prose", "cut", "deep"]
)
def test_what_cannot_be_fields_stays_as_text(show, page, text):
    show(text)
    expect(page.locator(".ac-block")).to_have_text(text)


@pytest.mark.parametrize(("text", "first"), [('[{"a": 1}]', "th"), ("[1]", "li")])
def test_a_list_keeps_clear_of_its_frame(show, page, text, first):
    show(text)
    frame, cell = (page.locator(each).bounding_box() for each in (".output", first))
    assert cell["x"] - frame["x"] > 10 and cell["y"] - frame["y"] > 5


def test_a_call_is_read_as_fields_in_a_run_and_in_a_trial(product, scripted, mcp_server, page):
    provider = {"name": "fields", "kind": "openai-compatible", "base_url": scripted.base_url()}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": "fields", "api_name": "plain"})
    server = product.api("POST", "/servers", {"name": "fields", "url": mcp_server.url})
    prompt = script(call("add", a=2, b=40), {"text": "It is 42."})
    document = {"description": prompt, "model": "fields:plain", "tools": [{"server": "fields"}]}
    product.api("PUT", "/agents/fields/document", document)
    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/chat/?agent=fields")
    expect(page.locator("agent-chat:defined")).to_have_attribute("agent", "fields")
    page.get_by_role("textbox", name="Message").fill("Add them.")
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_contain_text("It is 42.", timeout=60_000)

    page.goto(product.url + page.get_by_title("See the run").get_attribute("href"))
    step = page.locator(".step").nth(1)
    step.get_by_text("fields__add").click()
    expect(step.locator("dt, dd")).to_have_text(["A", "2", "B", "40"])
    fold = step.get_by_text("JSON")
    assert fold.evaluate("(fold) => getComputedStyle(fold, '::before').content") == "none"

    page.goto(f"{product.url}/admin/tools/server/{server['id']}/tool/?name=lookup")
    page.get_by_role("button", name="Call").click()
    expect(page.locator(".tool-result dd, .tool-result td").first).to_have_text("Tide tables")
