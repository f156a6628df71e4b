"""The Jobs page, in Chromium, on the running product."""

import psycopg
import pytest
from playwright.sync_api import expect

from agentconsole.home import DATABASE_NAME, DATABASE_USER

# As a worker holds it, of a kind that the product's own workers do not know.
RUNNING_JOB = """
    INSERT INTO jobs_job (kind, queue, subject, key, arguments, status, attempts, max_attempts,
        lease, lease_until, done, total, message)
    VALUES ('watched', 'default', 'watched.pdf', '', '{}', 'running', 1, 5,
        gen_random_uuid(), now() + '1 hour', 2, 10, 'Reading')
"""


@pytest.mark.full
def test_progress_and_errors_arrive_live_and_the_buttons_work(page, product):
    server = {"host": str(product.home.sockets_folder), "user": DATABASE_USER, "autocommit": True}
    page.goto(product.sign_in_link())
    listing = f"{product.url}/admin/jobs/job/?q=watched"
    row = page.get_by_role("row").filter(has_text="watched.pdf")
    with psycopg.connect(**server, dbname=DATABASE_NAME) as database:
        database.execute(RUNNING_JOB)
        page.goto(listing)
        expect(row).to_contain_text("Reading · 2 of 10")
        cancel = row.get_by_role("button", name="Cancel")
        cancel.focus()
        database.execute("UPDATE jobs_job SET done = 7 WHERE kind = 'watched'")
        expect(row.get_by_role("progressbar")).to_have_attribute("value", "7")

    expect(cancel).to_be_focused()
    page.keyboard.press("Enter")
    expect(row).to_contain_text("Cancelled by admin.")
    expect(page).to_have_url(listing)

    row.get_by_role("link").click()
    page.get_by_role("button", name="Retry").click()
    expect(page.locator("#job")).to_contain_text("no job of the kind “watched”")
