"""A nightly suite, in Chromium, on the running product with its beat and workers."""

import psycopg
import pytest
from playwright.sync_api import expect

from agentconsole.home import DATABASE_NAME, DATABASE_USER
from tests.support.product import until
from tests.support.scripted import script

NAME = "night-desk"


@pytest.mark.full
def test_a_suite_is_scheduled_without_cron_and_its_regression_leads_to_the_case(
    page, product, scripted
):
    def answer_with(text):
        document = {"description": script({"text": text}), "model": f"{NAME}:plain"}
        product.api("PUT", f"/agents/{NAME}/document", document)

    provider = {"name": NAME, "kind": "openai-compatible", "base_url": scripted.base_url()}
    product.api("POST", "/providers", provider)
    product.api("PUT", f"/providers/{NAME}/key", {"api_key": "key"})
    product.api("POST", "/models", {"provider": NAME, "api_name": "plain"})
    answer_with("We open at 9.")
    suite = product.api("POST", "/suites", {"name": NAME, "agent": NAME})
    case = {"input": "When do you open?", "expected": {"answer": "9"}}
    product.api("POST", f"/suites/{NAME}/cases", [case])

    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/evals/suite/{suite['id']}/change/")
    page.get_by_role("link", name="Add a schedule").click()
    preview = page.locator("#timing-preview")
    expect(preview).to_contain_text("At 02:00 every day")
    expect(page.locator("#id_cron")).to_be_hidden()
    page.locator("#id_rhythm").select_option(label="Every week")
    page.locator("#id_weekday").select_option(label="Friday")
    expect(preview).to_contain_text("At 02:00 on Friday")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Run now").click()
    path = f"/schedules/{NAME}-nightly"
    until(lambda: product.api("GET", path)["last_status"] == "succeeded")

    answer_with("We never close.")
    server = {"host": str(product.home.sockets_folder), "user": DATABASE_USER}
    with psycopg.connect(**server, dbname=DATABASE_NAME) as database:
        database.execute("UPDATE schedules_schedule SET next_at = now()")
    until(lambda: product.api("GET", "/notices?type=suite.regressed")["results"])
    page.goto(f"{product.url}/admin/")
    page.get_by_role("link", name="Notices").click()
    page.get_by_role("link", name=f"The suite {NAME} regressed").click()
    page.get_by_role("link", name="Compare").click()
    expect(page.locator("#content")).to_contain_text("When do you open?")
    product.api("DELETE", path)
