"""The workflow editor, in Chromium."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.full

TEXT = """\
name: edited-flow
steps:
  - {id: first, wait: "{{run.pause}}"}
  - {id: ask, needs: first, approval: <img src=x> Go on?}
  - id: last
    needs: [ask, frist]
    wait: 1"""


def test_faults_and_the_graph_follow_what_is_typed(page, product):
    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/workflows/workflow/add/")
    document, graph = page.get_by_label("Document"), page.get_by_role("region", name="Graph")
    document.fill(TEXT)
    expect(graph).to_contain_text("Line 6 steps[2].needs: There is no step “frist”.")
    expect(graph.locator("[data-status=problem]")).to_have_attribute("data-step", "last")
    expect(graph).to_contain_text("<img src=x> Go on?")

    graph.get_by_role("button", name="Line 6").click()
    page.keyboard.type("    needs: [ask, first]\nretries: 0")
    expect(graph).to_contain_text("No problems in 3 steps.")
    expect(graph.locator(".graph-edge")).to_have_count(3)
    tops = [step.bounding_box()["y"] for step in graph.locator(".graph-step").all()]
    assert tops == sorted(set(tops))

    expect(page.get_by_text("not saved")).to_be_visible()
    page.keyboard.press("Control+s")
    expect(page.get_by_text("edited-flow is saved, as version 1.")).to_be_visible()
    expect(page.get_by_label("Input")).to_have_value('pause = ""')
    assert product.api("GET", "/workflows/edited-flow")["steps"][2]["retries"] == 0


def test_a_workflow_is_built_without_touching_its_document(page, product):
    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/workflows/workflow/add/")
    form = page.get_by_role("dialog")

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def apply(button="Apply"):
        press(button)
        expect(form).to_be_hidden()

    press("Edit draft")
    apply("Remove the step")
    press("Edit review")
    form.get_by_label("Question").fill("Order {{run.part}}?")
    form.get_by_label("Or named values").fill("sizes")
    press("Apply")
    expect(form).to_contain_text("Write line 1 as name = value.")
    form.get_by_label("Or named values").fill("sizes[0] = {{run.size}}")
    apply()
    page.get_by_label("Kind of step").select_option("wait")
    press("Add a step")
    form.get_by_label("Wait").fill("1h")
    apply()
    press("Name and result")
    form.get_by_label("Name", exact=True).fill("formed-flow")
    form.get_by_label("Result").fill("{{steps.review.result}}")
    apply()
    expect(page.get_by_text("No problems in 2 steps.")).to_be_visible()
    press("Save")
    expect(page.get_by_text("formed-flow is saved, as version 1.")).to_be_visible()
    review, wait = product.api("GET", "/workflows/formed-flow")["steps"]
    assert (review["approval"], review["input"]) == (
        "Order {{run.part}}?",
        {"sizes": ["{{run.size}}"]},
    )
    assert wait == {"id": "step2", "wait": "1h", "needs": ["review"]}
