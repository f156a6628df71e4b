import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from uuid import uuid4

import pytest
from django.db import connection, transaction
from django.db.models import F
from django.db.models.functions import Now
from django.utils import timezone

from agents.runs import store
from agents.runs.models import Run
from agents.spending import accounts, reserving
from agents.spending.models import Budget, Charge, Reservation
from agents.spending.models import budget as budget_model
from agents.spending.payers import Payer
from agents.spending.settling import Settlement, settle
from agents.spending.tasks import advance_tallies, settle_abandoned_calls
from core.accounts.models import Token
from providers.accounting import Purpose
from tests.support.console import errors_of, submit, words
from tests.support.product import until
from tests.support.scripted import ECHO, call, script


def limit(admin, limit_usd, period="month", **subject):
    made = admin.api("POST", "/budgets", {"limit_usd": limit_usd, "period": period, **subject})
    return f"/budgets/{made['id']}"


def figures(admin, path):
    budget = admin.api("GET", path)
    return budget["spent_usd"], budget["reserved_usd"]


def test_simultaneous_turns_cannot_overspend_and_people_are_told_once(dear, door, admin, author):
    agent = dear("words-30-10", by=author)
    path = limit(admin, "1.00", agent=agent)
    with ThreadPoolExecutor(8) as pool:
        responses = list(pool.map(lambda _: door.chat(admin, agent, "go"), range(8)))
    assert sorted(each.status_code for each in responses) == [200] * 3 + [429] * 5
    assert figures(admin, path) == ("0.90", "0.00")
    for stream in (False, True):
        refused = door.chat(admin, agent, "go", stream=stream)
        refused.read()
        assert (refused.status_code, refused.headers["x-should-retry"]) == (429, "false")
        assert refused.json()["error"]["code"] == "insufficient_quota"
    for person in (admin, author):
        assert person.listed("/notices", "type") == ["budget.spent", "budget.warning"]
    admin.api("PATCH", path, {"limit_usd": "1.20"})
    assert door.chat(admin, agent, "go").is_success
    assert "has reached 100%" in admin.listed("/notices", "title")[0]


def test_input_of_a_token_for_each_byte_cannot_overspend(world, door, admin):
    model = world.model(input_usd_per_million="100", output_usd_per_million="0")
    agent = world.agent(model=model)
    path = limit(admin, "1.00", agent=agent)
    dense = script({"text": "ok", "usage": {"input": 4000, "output": 1}}) + "7" * 4000
    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(lambda _: door.chat(admin, agent, dense).status_code, range(4)))
    assert sorted(statuses) == [200, 200, 429, 429]
    assert figures(admin, path) == ("0.80", "0.00")


def test_a_budget_counts_what_its_subject_has_spent_and_holds_back_no_other(
    dear, door, admin, member, outsider
):
    agent = dear()
    assert door.chat(member, agent, "go").is_success
    token = Token.objects.get(user=member.user).id
    for subject in [{"user": "member"}, {"organization": "meridian"}, {"token": token}]:
        path = limit(admin, "0.59", "day", **subject)
        assert figures(member, path) == ("0.30", "0.00")
        assert door.chat(member, agent, "go").status_code == 429
        assert door.chat(outsider, agent, "go").is_success
        outsider.refused(404, "GET", path)
        member.refused(403, "DELETE", path)
        admin.api("DELETE", path)
    assert admin.listed("/notices", "type") == ["budget.refused"] * 3


def test_a_sub_agent_spends_from_the_budget_of_the_agent_above(dear, door, admin):
    parent = dear("plain", sub_agents=[dear(name="scout")])
    limit(admin, "0.30", agent=parent)
    run = door.run(admin, parent, script(call("scout", question="hi"), ECHO))
    assert "has no room" in run["notes"][0]["message"]
    assert not Charge.objects.filter(agent_name="scout")


def test_a_run_holds_nothing_back_for_a_call_that_has_ended(dear, door, admin, world, mcp_server):
    agent = dear("plain", tools=[{"server": world.server(mcp_server.url)}])
    path = limit(admin, "0.59", agent=agent)  # too little for two reservations
    used = {"usage": {"input": 1, "output": 2}}
    run = door.run(admin, agent, script(call("add", a=1, b=2) | used, {"text": "3", **used}))
    assert (run["status"], figures(admin, path)) == ("succeeded", ("0.04", "0.00"))


def test_a_reply_is_settled_though_its_run_was_ended_elsewhere(dear, door, admin, monkeypatch):
    save_ending = store.save_ending

    def save_too_late(progress, ending):
        Run.objects.update(status="cancelled")
        save_ending(progress, ending)

    monkeypatch.setattr(store, "save_ending", save_too_late)
    path = limit(admin, "1", agent=(agent := dear()))
    assert not door.chat(admin, agent, "go").is_success
    assert figures(admin, path) == ("0.30", "0.00")


def test_a_settlement_replaces_a_lapsed_charge_and_can_be_repeated(dear, door, admin):
    agent = dear()
    path = limit(admin, "1", agent=agent)
    door.chat(admin, agent, "go")
    charge = Charge.objects.get()
    charge.created_at = Now()
    settlement = Settlement(Payer.of(admin.caller, Purpose.RUN), charge, was_reserved=True)
    Charge.objects.update(outcome="interrupted", cost_usd=0)
    settle(settlement)
    entered = Charge.objects.values_list("outcome", "created_at").get()
    assert (entered[0], figures(admin, path)) == ("succeeded", ("0.30", "0.00"))
    settle(settlement)  # a later date would let a tally count it a second time
    assert Charge.objects.values_list("outcome", "created_at").get() == entered


def test_under_a_budget_an_unknown_price_is_refused_and_a_free_model_is_not(world, door, admin):
    limit(admin, "0", user="admin")
    refused = door.chat(admin, world.agent(), "go")
    assert (refused.status_code, refused.json()["error"]["code"]) == (409, "unknown_price")
    free = world.model(input_usd_per_million="0", output_usd_per_million="0")
    assert door.chat(admin, world.agent(model=free), "go").is_success


def test_a_reservation_lasts_as_long_as_its_call_and_no_longer(dear, door, admin, monkeypatch):
    monkeypatch.setattr(accounts, "RENEW_SECONDS", 0.05)
    agent = dear("words-30-2000")
    path = limit(admin, "1", agent=agent)
    response = door.chat(admin, agent, "go", stream=True)
    assert figures(admin, path) == ("0.00", "0.30")
    held = Reservation.objects.get()
    until(Reservation.objects.filter(lease_expires_at__gt=held.lease_expires_at).exists, 10)
    settle_abandoned_calls()
    assert not Charge.objects.exists()
    response.close()
    until(Charge.objects.filter(outcome="cancelled").exists, 10)
    assert not Reservation.objects.exists()

    Charge.objects.all().delete()  # and now as if its process had died
    held.cost_usd, held.lease_expires_at = Decimal("0.02"), timezone.now()
    held.save()
    settle_abandoned_calls()
    assert figures(admin, path) == ("0.02", "0.00")
    assert Charge.objects.get().outcome == "interrupted"


def test_the_tally_counts_each_charge_of_the_period_once(dear, door, admin, monkeypatch):
    monkeypatch.setattr(budget_model, "TALLY_LAG", timedelta(0))
    monkeypatch.setattr(reserving, "MOST_UNTALLIED", 0)
    agent = dear()
    door.chat(admin, agent, "go")
    Charge.objects.update(created_at=F("created_at") - timedelta(days=32))
    path = limit(admin, "5", agent=agent)
    for _ in range(3):
        door.chat(admin, agent, "go")
    assert (Budget.objects.get().tally_usd, figures(admin, path)[0]) == (Decimal("0.6"), "0.90")
    assert admin.listed("/audit-log?kind=budget", "action") == ["create"]
    admin.api("PATCH", path, {"agent": dear()})
    assert figures(admin, path)[0] == "0.00"
    advance_tallies()
    assert Budget.objects.get().tally_usd == 0


def test_the_tally_keeps_up_but_never_passes_a_charge_that_is_not_committed(dear, door, admin):
    agent = dear()
    path = limit(admin, "5", agent=agent)
    door.chat(admin, agent, "go")

    def tally_elsewhere():
        with closing(connection), transaction.atomic():
            Budget.objects.locked().get().advance_tally()

    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            late = Charge.objects.get()
            late.id, late.created_at = uuid4(), Now()
            late.save()
            time.sleep(1.1)  # longer than the margin that the tally leaves
            pool.submit(tally_elsewhere).result()
        assert figures(admin, path)[0] == "0.60"
        pool.submit(tally_elsewhere).result()
    assert (Budget.objects.get().tally_usd, figures(admin, path)[0]) == (Decimal("0.6"), "0.60")


@pytest.mark.parametrize(
    ("period", "moment", "began", "resets"),
    [
        ("day", "2025-03-01T01:00+05:00", (2025, 2, 28), (2025, 3, 1)),
        ("month", "2025-01-31T23:59Z", (2025, 1, 1), (2025, 2, 1)),
        ("month", "2025-02-01T00:00Z", (2025, 2, 1), (2025, 3, 1)),
        ("month", "2025-12-15T00:00Z", (2025, 12, 1), (2026, 1, 1)),
    ],
)
def test_periods_follow_the_calendar_in_utc(period, moment, began, resets):
    bounds = budget_model.bounds_of(period, datetime.fromisoformat(moment))
    assert bounds == (datetime(*began, tzinfo=UTC), datetime(*resets, tzinfo=UTC))


def test_a_bad_budget_is_refused(admin, author):
    good = {"limit_usd": "1", "period": "day", "user": "author"}
    for change, problem in [
        ({"user": None}, "exactly one"),
        ({"organization": "meridian"}, "exactly one"),
        ({"user": "nobody"}, "user: There is none"),
        ({"user": None, "token": "x"}, "token: "),
        ({"limit_usd": "-1"}, "limit_usd: "),
        ({"limit_usd": "NaN"}, "limit_usd: "),
        ({"period": "week"}, "period: "),
    ]:
        assert problem in admin.refused(400, "POST", "/budgets", good | change)
    author.refused(403, "POST", "/budgets", good)
    admin.api("POST", "/budgets", good)
    assert "already has" in admin.refused(409, "POST", "/budgets", good)


def test_a_budget_is_set_from_the_console(admin, member):
    add, fields = "/admin/spending/budget/add/", {"limit_usd": "12.5", "period": "day"}
    assert "exactly one" in str(errors_of(submit(admin, add, **fields)))
    page = words(submit(admin, add, user=member.user.id, **fields))
    assert "Daily budget of person member" in page and "$0.00" in page
    assert "$12.50" in words(admin.browser.get("/admin/spending/budget/"))
