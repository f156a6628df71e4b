"""Arguments and results as fields, on a page of their own that is served from the files."""

import json

import pytest
from django.contrib.staticfiles import finders
from django.utils.html import format_html
from playwright.sync_api import expect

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
