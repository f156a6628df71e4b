"""Forms that have too many rows to list."""

import pytest
from django.test.html import parse_html
from unfold.widgets import UnfoldAdminSelectWidget

from agents.models import Agent
from agents.spending.models import Budget
from agents.workflows.models.workflow import Workflow
from core.accounts.models import Token
from core.console import choosing
from core.jobs.schedules.models import Schedule
from tests.support.console import errors_of, submit, words


@pytest.fixture(autouse=True)
def desk(world, admin, author, monkeypatch):
    monkeypatch.setattr(choosing, "MOST_LISTED", 1)
    model = world.model()
    for name, owner in {"desk": author, "backup": author, "secret": admin}.items():
        world.agent(name=name, by=owner, model=model)
    return Agent.objects.get(name="desk")


def test_a_row_is_typed_by_name_and_shown_by_it(admin, desk):
    add, limit = "/admin/spending/budget/add/", {"limit_usd": "5", "period": "day"}
    linked = admin.browser.get(f"{add}?agent={desk.id}&user=x").text
    assert 'name="agent" value="desk"' in linked and "backup" not in linked
    assert 'data-suggest="/admin/agents/agent/find/"' in linked
    assert "“nosuch”" in errors_of(submit(admin, add, **limit, agent="nosuch"))["agent"][0]
    submit(admin, add, **limit, agent="desk")
    page = admin.browser.get(f"/admin/spending/budget/{Budget.objects.get(agent=desk).id}/change/")
    assert 'name="agent" value="desk"' in page.text


def test_an_author_cannot_type_what_they_could_not_have_picked(author):
    refused = submit(author, "/admin/evals/suite/add/", name="cases", agent="secret")
    assert "none by the name “secret”" in errors_of(refused)["agent"][0]
    refused = submit(author, "/account/tokens/", name="mine", agents="desk, secret")
    assert "secret is not one of" in words(refused)


def test_a_tokens_agents_are_typed(author):
    page = author.browser.get("/account/").text
    assert 'name="agents"' in page and "backup" not in page
    submit(author, "/account/tokens/", name="both", agents="desk, backup")
    submit(author, "/admin/accounts/token/add/", name="unlimited", agents="")
    made = {token.name: token.agents for token in Token.objects.filter(user=author.user)}
    assert (made["both"], made["unlimited"]) == (["backup", "desk"], None)


def test_a_schedules_subject_is_typed_with_its_kind(author, desk):
    add = "/admin/schedules/schedule/add/"
    form = {"name": "hourly", "rhythm": "hourly", "timezone": "UTC", "input": "Hello"}
    assert 'value="agent:desk"' in author.browser.get(f"{add}?subject=agent:{desk.id}").text
    for typed, advice in {"desk": "and a colon", "agent:secret": "no agent “secret”"}.items():
        assert advice in errors_of(submit(author, add, **form, subject=typed))["subject"][0]
    submit(author, add, **form, subject="agent: desk")
    stored = Schedule.objects.get(subject_id=desk.id)
    page = author.browser.get(f"/admin/schedules/schedule/{stored.id}/change/")
    assert 'value="agent:desk"' in page.text


def test_a_new_owner_is_typed(admin, author, teammate, member, desk):
    author.api("PUT", "/workflows/report", {"steps": [{"id": "a", "agent": "desk", "input": "Hi"}]})
    workflow = Workflow.objects.get()
    flow = f"/admin/workflows/workflow/{workflow.id}"
    assert 'name="owner" value="author"' in admin.browser.get(f"{flow}/change/").text
    admin.browser.post(f"{flow}/owner/", {"owner": "teammate"})
    assert Workflow.objects.get().owner == teammate.user

    hand_over = f"/admin/accounts/user/{author.user.id}/hand-over/"
    assert "“member”" in words(submit(admin, hand_over, to="member"))
    submit(admin, hand_over, to="teammate")
    assert Agent.objects.get(name="backup").owner == teammate.user


def test_a_long_list_is_drawn_as_a_short_one_is():
    choices = [("", "None"), ('"a"', "<b>"), (2, "Two")]
    for chosen in ('"a"', 2, None):
        long, short = (
            kind(choices=choices).render("zone", chosen)
            for kind in (choosing.LongSelect, UnfoldAdminSelectWidget)
        )
        assert parse_html(long) == parse_html(short)
