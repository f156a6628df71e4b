"""A sub-agent's guarded call, in Chromium, on the running product."""

from playwright.sync_api import expect

from tests.support.scripted import ECHO, call, script

PERSON = {"username": "harbour", "password": "plum-orbit-4417"}


def test_a_members_sub_agent_waits_for_approval_and_then_answers(
    product, scripted, mcp_server, page
):
    provider = {"name": "trees", "kind": "openai-compatible", "base_url": scripted.base_url()}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": "trees", "api_name": "plain"})
    product.api("POST", "/servers", {"name": "logbook", "url": mcp_server.url})
    product.api("POST", "/users", {**PERSON, "role": "member"})
    shared = {"model": "trees:plain", "visibility": "public"}
    noting = call("remember", fact="High water is at <b>06:40</b>") | {"text": "I will log it."}
    asking = call("log-keeper", question="Log high water at 06:40.") | {"text": "One moment."}
    tools = [{"server": "logbook", "approve": ["remember"]}]
    keeper = {"description": script(noting, {"text": "It is logged."}), "tools": tools}
    desk = {"description": script(asking, ECHO), "sub_agents": ["log-keeper"]}
    product.api("PUT", "/agents/log-keeper/document", shared | keeper)
    product.api("PUT", "/agents/tide-desk/document", shared | desk)

    page.goto(f"{product.url}/chat/?agent=tide-desk")
    for name, value in PERSON.items():
        page.locator(f"[name={name}]").fill(value)
    page.keyboard.press("Enter")
    expect(page.locator("agent-chat:defined")).to_have_attribute("agent", "tide-desk")
    page.get_by_role("textbox", name="Message").fill("Please log today's high water.")
    page.keyboard.press("Enter")

    card, child = page.get_by_role("region", name="Approval"), page.locator(".call .child")
    for look in (lambda: None, page.reload):
        look()
        expect(card.locator("dt, dd")).to_have_text(["fact", "High water is at <b>06:40</b>"])
        expect(child.get_by_text("I will log it.")).to_be_visible()
        expect(page.locator("[title=Approvals] .count")).to_have_text("1")
    assert mcp_server.calls == []

    other = page.context.new_page()
    other.goto(page.url)
    expect(other.get_by_role("button", name="Approve")).to_be_visible()
    card.get_by_role("button", name="Approve").click()
    for tab in (page, other):
        # The worker may have yet to load the libraries for models and tools.
        expect(tab.locator(".answer")).to_have_attribute("data-status", "succeeded", timeout=90_000)
        said = tab.locator(".answer > .body > .markdown")
        expect(said).to_have_text(["One moment.", "It is logged."])
        expect(tab.locator(".child .markdown")).to_have_text(["I will log it.", "It is logged."])
        expect(tab.locator(".approval")).to_contain_text("Approved by harbour")
        expect(tab.locator("[title=Approvals] .count")).to_be_hidden()
    assert mcp_server.calls == [("remember", {"fact": "High water is at <b>06:40</b>"})]
