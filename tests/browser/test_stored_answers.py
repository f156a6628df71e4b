"""The console's pages draw an answer as the chat does, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.product import until
from tests.support.scripted import script

pytestmark = pytest.mark.full

QUESTION = "When are you **open**?"
ANSWER = """\
## Opening hours

We open at **nine**. See [the notice](https://example.org/hours), or ask for `desk`.

- Weekdays
- Saturdays

| Day | Closes |
|---|--:|
| Friday | 17:00 |

```python
print("open")
```"""


@pytest.fixture
def ask(product, scripted, page):
    """Makes an agent that gives one answer, and opens the page of a run of it."""

    def ask(name, answer):
        provider = {"name": name, "kind": "openai-compatible", "base_url": scripted.base_url()}
        product.api("POST", "/providers", provider)
        product.api("POST", "/models", {"provider": name, "api_name": "plain"})
        document = {"description": script({"text": answer}), "model": f"{name}:plain"}
        product.api("PUT", f"/agents/{name}/document", document)
        product.api("POST", "/runs", {"agent": name, "input": QUESTION})
        ended = f"/runs?agent={name}&status=succeeded"
        [run] = until(lambda: product.api("GET", ended)["results"])
        page.goto(product.sign_in_link())
        page.goto(f"{product.url}/admin/runs/run/{run['id']}/change/")
        page.locator("stored-answer:defined").wait_for()

    return ask


def require_drawn(within):
    answer = within.locator("stored-answer")
    expect(answer.locator("strong")).to_have_text("nine", timeout=90_000)
    expect(answer.locator("td")).to_have_text(["Friday", "17:00"])
    expect(answer.locator("ul")).to_have_css("list-style-type", "disc")
    expect(answer.locator("slot")).to_be_hidden()


def test_each_page_draws_the_answer_and_leaves_the_question(ask, page, product):
    ask("drawn", ANSWER)
    require_drawn(page)
    expect(page.locator("#question")).to_have_text(QUESTION)
    page.get_by_text("As written").click()
    expect(page.locator("stored-answer slot")).to_be_visible()
    assert page.locator("#answer").text_content() == ANSWER

    page.get_by_role("link", name="Conversation", exact=True).click()
    require_drawn(page)
    expect(page.locator(".message.user .words")).to_have_text(QUESTION)

    replay = product.api("POST", "/agents/drawn/replays", {"last": 1})
    page.goto(f"{product.url}/admin/evals/replay/{replay['id']}/change/")
    page.locator(".result").get_by_text("The answer").click(timeout=90_000)
    require_drawn(page)

    product.api("POST", "/suites", {"name": "drawn", "agent": "drawn"})
    product.api("POST", "/suites/drawn/cases", [{"input": QUESTION}])
    tried = product.api("POST", "/suites/drawn/runs", {})
    page.goto(f"{product.url}/admin/evals/evalrun/{tried['id']}/change/")
    page.locator("#cases details > summary").first.click(timeout=90_000)
    require_drawn(page)

    again = product.api("POST", "/suites/drawn/runs", {})
    until(lambda: product.api("GET", f"/eval-runs/{again['id']}")["finished_at"], 90)
    page.goto(f"{product.url}/admin/evals/evalrun/{again['id']}/compare/?before={tried['id']}")
    require_drawn(page.locator(".trial").first)  # the same answer twice has nothing to mark

    steps = [{"id": "reply", "agent": "drawn", "input": QUESTION}]
    product.api("PUT", "/workflows/drawn", {"steps": steps})
    flow = product.api("POST", "/workflows/drawn/runs", {})
    page.goto(f"{product.url}/admin/workflows/workflowrun/{flow['id']}/change/#step-reply")
    require_drawn(page.locator("[data-value=output]"))
    require_drawn(page.locator("#step-reply [data-value=result]"))
    expect(page.locator("#step-reply [data-value=input]")).to_contain_text(QUESTION)

    output = {"reply": "{{steps.reply.result}}", "asked": QUESTION}
    product.api("PUT", "/workflows/drawn", {"steps": steps, "output": output})
    flow = product.api("POST", "/workflows/drawn/runs", {})
    page.goto(f"{product.url}/admin/workflows/workflowrun/{flow['id']}/change/")
    require_drawn(page.locator("[data-value=output] [data-value=reply]"))
    expect(page.locator("[data-value=output] [data-value=asked]")).to_contain_text(QUESTION)


def test_what_a_model_writes_neither_runs_nor_fetches(ask, page, product):
    lure, fetched = f"{product.url}/lure", []
    page.on("request", lambda request: request.url == lure and fetched.append(request))
    markup = f'</stored-answer><img src="{lure}" onerror="ran = 1"><script>ran = 1</script>'
    ask("inert", f"{markup}\n\n![chart]({lure}) [click](javascript:ran=1)")
    answer = page.locator("#answer")
    expect(answer.locator(".markdown")).to_contain_text(markup)
    expect(answer.locator("a[href]")).to_have_text([lure, "Image: chart"])
    expect(answer.locator("img, script")).to_have_count(0)
    assert (fetched, page.evaluate("window.ran")) == ([], None)


def test_an_answer_in_json_stays_exact(ask, page):
    written = json.dumps({"path": "C:\\*a*"}, indent=4)
    ask("exact", written)
    assert page.locator("#answer").inner_text() == written
