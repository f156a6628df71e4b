"""From a thumbs-down to a passing publish, in Chromium, on the running product."""

import re

from playwright.sync_api import expect

from tests.support.scripted import script

NAME = "gated-desk"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def ask(chat, question, answer):
    field = chat.get_by_role("textbox", name="Message")
    field.fill(question)
    button(chat, "Send").click()
    expect(chat.locator(".answer[data-status=succeeded]").last).to_contain_text(answer)


def test_a_thumbs_down_becomes_a_case_that_holds_back_a_draft_until_it_is_fixed(
    page, new_page, product, scripted
):
    provider = {"name": NAME, "kind": "openai-compatible", "base_url": scripted.base_url()}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": NAME, "api_name": "plain"})
    document = {"description": script({"text": "We open at 11."}), "model": f"{NAME}:plain"}
    product.api("PUT", f"/agents/{NAME}/document", document | {"visibility": "public"})
    product.api("POST", "/users", {"username": "gated-member", "role": "member"})

    phone = new_page(viewport={"width": 390, "height": 760}, has_touch=True, is_mobile=True)
    phone.goto(product.sign_in_link("gated-member"))
    phone.goto(f"{product.url}/chat/?agent={NAME}")
    ask(phone, "When do you open?", "11")
    button(phone, "Thumbs up").tap()
    phone.get_by_role("textbox", name="Comment").fill("The door says 9.")
    button(phone, "Thumbs down").tap()
    expect(phone.get_by_placeholder("What went wrong?")).to_have_value("The door says 9.")
    button(phone, "Send comment").tap()
    expect(phone.locator(".remark").get_by_role("status")).to_have_text("Thank you.")
    phone.reload()
    expect(button(phone, "Thumbs down")).to_have_attribute("aria-pressed", "true")
    expect(button(phone, "The door says 9.")).to_be_visible()
    button(phone, "Retry").tap()  # which takes the question away from the run that was rated
    expect(button(phone, "Thumbs down")).to_have_attribute("aria-pressed", "false")

    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/")
    page.get_by_role("link", name=re.compile(r"Feedback\s+1")).click()
    complaint = page.get_by_role("row").filter(has_text="The door says 9.")
    button(complaint, "Make a case").click()
    expect(page.locator("#turns textarea")).to_have_value("When do you open?")
    expect(page.locator("#id_answer")).to_be_empty()
    page.locator("#id_answer").fill("9")
    button(page, "Save").click()
    page.get_by_role("link", name=NAME, exact=True).click()
    page.get_by_role("link", name="Set a gate").click()
    page.get_by_role("button", name="Save").click()
    agent_page, ruling = page.url, page.locator("#ruling")

    def draft_and_run(answer, passed):
        page.locator("#id_description").fill(script({"text": answer}))
        page.locator("#save").click()
        expect(ruling).to_contain_text("Run the suite")
        button(page, "Run the suite").click()
        expect(page.locator("#scores")).to_contain_text(f"Passed {passed} of 1")
        expect(page.locator("#heading")).to_contain_text(re.compile("finished", re.IGNORECASE))
        page.goto(agent_page)

    draft_and_run("We open at 10.", passed=0)
    button(page, "Publish revision 2").click()
    expect(page.get_by_text("The gate refuses revision 2.")).to_contain_text("0% for answer")
    page.get_by_role("link", name="See the failing cases").click()
    expect(page.locator("#cases")).to_contain_text("We open at 10.")
    assert product.api("GET", f"/agents/{NAME}")["published"] == 1

    page.goto(agent_page)
    draft_and_run("We open at 9.", passed=1)
    expect(ruling).to_contain_text("The gate allows revision 3.")
    button(page, "Publish revision 3").click()
    expect(page.locator("#standing")).to_contain_text("Callers get revision 3.")
    ask(phone, "And tomorrow?", "We open at 9.")
