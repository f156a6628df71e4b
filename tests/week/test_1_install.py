"""An admin starts it, connects a provider, invites two teams and sets budgets."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.navigation import ask, go_to, press
from tests.support.product import Product, migrated, until

pytestmark = pytest.mark.full

PASSWORD = "plum-orbit-4417"


@pytest.fixture
def fresh():
    """tests/system/test_install.py starts further back, from a clone."""
    with Product() as product:
        yield migrated(product).start()


def test_an_admin_connects_a_provider_invites_two_teams_and_sets_budgets(fresh, scripted, new_page):
    admin = new_page()
    admin.goto(until(lambda: re.search(r"http\S+/sign-in/\S+", fresh.output))[0])
    connect(admin, scripted)
    support = invite(admin, "Support", [f"support{number}@example.org" for number in range(10)])
    sales = invite(admin, "Sales", ["Front Desk <sales@example.org>"])
    assert (len(support), list(sales)) == (10, ["sales"])

    set_budget(admin, "Support", "50")
    set_budget(admin, "Sales", "0")
    expect(admin.get_by_text("calls to a model with no known price are refused")).to_be_visible()
    press(admin, "custom:plain")
    admin.get_by_label("Input price").fill("1")
    admin.get_by_label("Output price").fill("4")
    press(admin, "Save")

    expect(first_answer(new_page(), support["support7"])).to_have_text("ok")
    expect(first_answer(new_page(), sales["sales"], ".answer")).to_contain_text("budget")
    go_to(admin, "Budgets")
    expect(admin.get_by_text("no known price")).to_be_hidden()
    spent = admin.get_by_role("row", name="Support").locator(".field-spent")
    expect(spent).to_have_text(re.compile(r"\$0\.0*[1-9]"))


def connect(admin, scripted):
    admin.get_by_label("Another server").check()
    admin.get_by_label("Address").fill(scripted.base_url())
    press(admin, "Connect")
    admin.get_by_role("combobox", name="Model").select_option("plain")
    press(admin, "Say hello")
    expect(admin.locator(".answer .markdown")).to_have_text("ok")


def invite(admin, team, people):
    """The link of each, by username."""
    go_to(admin, "People")
    press(admin, "Invite people")
    admin.get_by_role("textbox", name="People").fill("\n".join(people))
    admin.get_by_label("Organization", exact=True).fill(team)
    press(admin, "Invite")
    lines = admin.get_by_text("/sign-in/password/").inner_text().splitlines()
    return dict(line.split() for line in lines)


def set_budget(admin, team, dollars):
    go_to(admin, "Organizations")
    press(admin, team)
    press(admin, "Set a budget")
    admin.get_by_role("spinbutton", name="Limit").fill(dollars)
    press(admin, "Save")
    expect(admin.get_by_role("heading", name=f"budget of organization {team}").last).to_be_visible()


def first_answer(page, invitation, part=".answer .markdown"):
    page.goto(invitation)
    page.get_by_label("New password", exact=True).fill(PASSWORD)
    page.get_by_label("New password again").fill(PASSWORD)
    press(page, "Save and sign in")
    ask(page, "Hello")
    return page.locator(part)
