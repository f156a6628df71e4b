"""Charts in chat, the approval of a proposal, and the dashboard of a narrower viewer."""

import pytest
from playwright.sync_api import expect

from tests.support.queries import ANCHOR, CATALOG, WEEKLY, aggregate, metric
from tests.support.scripted import call, script

VENUES = "id,name,region\nsoho,Soho,london\nbank,Bank,london\nleeds,<b>Leeds</b>,north\n"
WASTE = "id,at,value,reason,venueId\n" + "".join(
    f"{venue}{day},2026-07-{day:02}T12:00:00Z,{base + day * 37 % 90}.50,spoilage,{venue}\n"
    for venue, base in [("soho", 400), ("bank", 150), ("leeds", 260)]
    for day in range(1, 32)
)
VENUE = {"kind": "field", "field": "venue.name", "id": "venue"}
WASTED = metric("sum", "waste.value", "wasted")
OVER_TIME = {"x": "week", "y": ["wasted"], "series": "venue"}
QUERIES = {
    "weekly": WEEKLY | {"dimensions": [*WEEKLY["dimensions"], VENUE], "take": 100},
    "byVenue": aggregate(WASTED, dimensions=[VENUE]),
    "total": aggregate(WASTED, metric("count", id="events")),
}
CHARTS = {
    "Weekly waste": ("weekly", {"type": "bar", **OVER_TIME}),
    "Trend": ("weekly", {"type": "line", **OVER_TIME}),
    "By venue": ("byVenue", {"type": "bar", "x": "venue", "y": ["wasted"]}),
    "In all": ("total", {"type": "number", "y": ["wasted", "events"]}),
}


@pytest.fixture
def kitchens(product, scripted):
    product.api("POST", "/organizations", {"name": "kitchens"})
    product.api("PUT", "/sources/kitchens", CATALOG)
    for dataset, text in [("venues", VENUES), ("waste", WASTE)]:
        files = {"file": ("rows.csv", text.encode())}
        product.api("POST", f"/sources/kitchens/datasets/{dataset}/rows", files=files)
    for name, regions in [("director", "*"), ("londoner", ["london"])]:
        product.api("POST", "/users", {"username": name, "organizations": ["kitchens"]})
        reach = {"capabilities": ["inventory"], "partitions": {"region": regions}}
        product.api("PUT", f"/sources/kitchens/grants/{name}", reach)
    provider = {"name": "charting", "kind": "openai-compatible", "base_url": scripted.base_url()}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": "charting", "api_name": "plain"})
    agent = {"description": "Draw.", "model": "charting:plain", "visibility": "public"}
    catalog = {"source": "kitchens", "capabilities": "*", "writes": "allow"}
    product.api("PUT", "/agents/charting/document", agent | {"catalog": [catalog]})


def steps(product):
    for name, query in QUERIES.items():
        ran = product.api("POST", "/sources/kitchens/run_query", {"query": query, "anchor": ANCHOR})
        yield call("materialize_dataset", name=name, fromReceipt=ran["executionReceipt"])
    for name, (dataset, presentation) in CHARTS.items():
        artifact = {"name": name, "dataset": dataset, "presentation": presentation}
        yield call("save_chart", artifact=artifact)
    shared = {"dataset": "weekly", "artifacts": ["Weekly waste", "Trend"]}
    yield call("propose_publication", **shared, audience={"team": "kitchens"})
    yield {"text": "It waits for your approval."}


@pytest.mark.full
def test_a_chart_goes_from_chat_to_a_narrower_viewer(product, kitchens, page, new_page):
    page.goto(product.sign_in_link("director"))
    page.goto(f"{product.url}/chat/?agent=charting")
    expect(page.locator("agent-chat:defined")).to_have_attribute("agent", "charting")
    page.get_by_role("textbox", name="Message").fill(script(*steps(product)))
    page.keyboard.press("Enter")
    expect(page.locator(".answer .markdown")).to_have_text("It waits for your approval.")
    expect(page.locator(".chart figcaption")).to_have_text(list(CHARTS))
    page.reload()
    expect(page.locator(".chart figcaption")).to_have_text(list(CHARTS))
    expect(page.locator(".chart.across .title")).to_have_text(["<b>Leeds</b>", "Bank", "Soho"])

    page.get_by_role("link", name="Review").click()
    expect(page.get_by_label("Who sees what").locator("dd")).to_have_text(["director", "londoner"])
    page.get_by_role("button", name="Approve and publish").click()
    page.get_by_role("link", name="Open the dashboard").click()
    expect(page.locator(".legend").first.locator("li")).to_have_count(3)

    phone = new_page(viewport={"width": 375, "height": 900})
    phone.goto(product.sign_in_link("londoner"))
    phone.goto(f"{product.url}/dashboards/")
    expect(phone.locator(".legend").first.locator("li")).to_have_text(["Bank", "Soho"])
    assert phone.locator(".dashboard").evaluate("list => list.scrollWidth <= list.clientWidth")
