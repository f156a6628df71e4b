"""Connecting one's own account from chat, in Chromium, on the running product."""

from playwright.sync_api import expect

from tests.support.authority import serve_authority, serve_desk
from tests.support.product import until
from tests.support.scripted import ECHO, call, script

WHOAMI = script(call("whoami"), ECHO)
AS_THE_PAGE = "async (request) => (await import('/static/chat/api.js')).api(...request)"


def test_a_member_connects_from_chat_and_is_served_as_themselves(product, new_page, scripted):
    with serve_authority() as authority, serve_desk(authority) as desk:
        provider = {"name": "desks", "kind": "openai-compatible", "base_url": scripted.base_url()}
        product.api("POST", "/providers", provider)
        product.api("POST", "/models", {"provider": "desks", "api_name": "plain"})
        server = product.api("POST", "/servers", {"name": "own-desk", "url": desk.url})
        document = {"description": "Help.", "model": "desks:plain", "visibility": "public"}
        document["tools"] = [{"server": "own-desk"}]
        product.api("PUT", "/agents/desk-clerk/document", document)
        product.api("POST", "/users", {"username": "connector", "role": "member"})

        console = new_page()
        console.goto(product.sign_in_link())
        console.goto(f"{product.url}/admin/tools/server/{server['id']}/change/")
        console.get_by_role("link", name="OAuth and headers").click()
        console.get_by_label("Whose account").select_option("authorization_code")
        console.get_by_label("Authorization server").fill(authority.url)
        console.get_by_role("button", name="Save").click()
        expect(console.get_by_text("Each person connects their own account.")).to_be_visible()

        page = new_page()
        page.goto(product.sign_in_link("connector"))
        page.goto(f"{product.url}/chat/?agent=desk-clerk")
        field, answers = page.get_by_role("textbox", name="Message"), page.locator(".answer")
        field.fill("Who am I?")
        field.press("Enter")
        expect(answers).to_have_attribute("data-status", "succeeded")
        with page.context.expect_page() as opened:
            page.get_by_role("button", name="Connect own-desk").click()
        opened.value.get_by_label("Who").fill("mira")
        opened.value.get_by_role("button", name="Allow").click()
        expect(opened.value.get_by_role("heading", name="Connected to own-desk")).to_be_visible()
        opened.value.close()
        expect(page.get_by_text("Connected to own-desk")).to_be_visible()
        page.get_by_role("button", name="Ask again").click()
        expect(page.locator(".connect")).to_have_count(0)
        expect(answers).to_have_attribute("data-status", "succeeded")

        # The token stops working, and the web process finds that out while a worker refreshes it.
        authority.access.clear()
        authority.delay = 8
        body = {"agent": "desk-clerk", "input": WHOAMI}
        run = page.evaluate(AS_THE_PAGE, ["POST", "/api/v1/runs", body])
        until(lambda: authority.spent)
        desk.seen.clear()
        field.fill(WHOAMI)
        field.press("Enter")
        until(lambda: desk.seen)
        authority.delay = 1
        expect(answers.last.locator(".body > :last-child")).to_have_text("You are mira.")
        until(lambda: product.api("GET", f"/runs/{run['id']}")["status"] == "succeeded")
        assert product.api("GET", f"/runs/{run['id']}")["text"] == "You are mira."
        assert authority.count("refresh_token") == 1

        page.goto(f"{product.url}/account/")
        page.get_by_role("button", name="Disconnect own-desk").click()
        expect(page.get_by_role("button", name="Connect own-desk", exact=True)).to_be_visible()
