import csv
import io
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agentconsole.overview import jobs
from agentconsole.overview.api import UsageDaySerializer, UsageGroupSerializer
from agentconsole.overview.attention import concerns_of
from agentconsole.overview.models import Tally
from agentconsole.overview.tasks import tally_past_days
from agents.models import Agent
from agents.runs.models import Conversation, Feedback, Run
from agents.spending.models import Budget
from tests.agentconsole.overview.using import charged, ran
from tests.support.console import words

PANELS = "/admin/usage/"


@pytest.fixture(autouse=True)
def old_ledger(transactional_db, monkeypatch):
    """The ledger began ten days ago, and only three days are tallied."""
    applied = MigrationRecorder.Migration.objects.filter(app="spending")
    applied.update(applied=timezone.now() - timedelta(days=10))
    monkeypatch.setattr(jobs, "MAX_DAYS", 3)


@pytest.fixture
def desk(world, author):
    return Agent.objects.get(name=world.agent(name="desk", by=author, visibility="public"))


def groups(person, query=""):
    return {group.pop("name"): group for group in person.api("GET", f"/usage?{query}")["groups"]}


def test_a_real_turn_shows_with_its_cost(admin, world, door):
    model = world.model("words-30-0", input_usd_per_million="0", output_usd_per_million="10000")
    run = door.run(admin, world.agent(model=model), "Hello")
    total = admin.api("GET", "/usage")["total"]
    assert (total["runs"], total["cost_usd"]) == (1, run["usage"]["cost_usd"]) == (1, "0.30")
    assert admin.browser.get(PANELS).context["groups"][0]["cells"][:3] == ["1", "$0.30", "0"]


def test_the_figures_are_the_same_before_and_after_days_are_tallied(admin, member, desk, run_jobs):
    liked = ran(member, desk, days_ago=2, seconds=1)
    Feedback.objects.create(run=liked, user=member.user, rating="up")
    ran(member, desk, seconds=3)
    ran(member, desk, days_ago=2, seconds=900, leg=1)
    ran(admin, desk, days_ago=2, status="failed", model="large")
    ran(admin, desk, days_ago=2, mode="eval")
    waiting = ran(admin, desk, days_ago=2, status="waiting")
    for days_ago, cost in ((0, "0.25"), (2, "0.5"), (2, None), (40, "9")):
        charged(member, desk, cost, days_ago)
    before = admin.api("GET", "/usage?by=person")
    assert before["total"] == {
        **{"runs": 5, "errors": 1, "cost_usd": "0.75", "unpriced_calls": 1},
        **{"mean_seconds": 2.0, "max_seconds": 3.0, "thumbs_up": 1, "thumbs_down": 0},
    }

    plots = {each.title: total for each, total, _ in admin.browser.get(PANELS).context["plots"]}
    assert (plots["Latency"], plots["Slowest"]) == ("2.0 s", "3.0 s")

    tally_past_days()
    run_jobs()
    assert Tally.objects.count() == 3 and admin.api("GET", "/usage?by=person") == before
    by_model = groups(admin, "by=model&person=admin")
    assert {name: each["errors"] for name, each in by_model.items()} == {"large": 1, "small": 0}

    Run.objects.filter(id=waiting.id).update(status="failed")
    tally_past_days()
    run_jobs()
    Conversation.objects.all().delete()
    assert groups(admin)["desk"]["errors"] == 2 and jobs.days_to_tally() == []


def test_each_sees_their_own_use_and_that_of_their_agents(
    admin, author, outsider, member, desk, run_jobs
):
    for person in (outsider, member):
        for days_ago in (0, 2):
            run = ran(person, desk, days_ago)
            charged(person, desk, "1", days_ago)
            Feedback.objects.create(run=run, user=person.user, rating="down")
    tally_past_days()
    run_jobs()
    everyone = groups(admin, "by=person")
    assert set(everyone) == {"member", "outsider"} and groups(author, "by=person") == everyone
    assert groups(member, "by=person") == {"member": everyone["member"]}
    assert groups(outsider, "person=member") == {}
    assert b"member" not in outsider.browser.get("/admin/usage.csv?by=person").content
    assert "2 thumbs down" not in words(outsider.browser.get("/admin/"))
    assert "4 thumbs down" in words(author.browser.get("/admin/"))


def test_an_unknown_cost_is_never_free_and_names_stay_text(admin, desk):
    charged(admin, desk, None, model="=1+1<b>")
    charged(admin, desk, "2", model="partly")
    charged(admin, desk, None, model="partly")
    ran(admin, desk, days_ago=20, model="old", cost_usd=Decimal("0.5"), input_tokens=9)
    ran(admin, desk, days_ago=20, model="old, unpriced", input_tokens=9)

    page = admin.browser.get(f"{PANELS}?by=model")
    assert "=1+1&lt;b&gt;" in page.text and "=1+1<b>" not in page.text
    spend = {group["name"]: group["cells"][1] for group in page.context["groups"]}
    assert spend == {
        **{"=1+1<b>": "unknown", "partly": "$2.00 + unknown"},
        **{"old": "$0.50", "old, unpriced": "unknown"},
    }
    exported = admin.send("GET", "/usage/export?by=model&days=1").content
    assert exported == admin.browser.get("/admin/usage.csv?by=model&days=1").content
    rows = csv.DictReader(io.StringIO(exported.decode("utf-8-sig")))
    assert [(row["model"], row["cost_usd"], row["unpriced_calls"]) for row in rows] == [
        ("'=1+1<b>", "", "1"),
        ("partly", "2.00", "1"),
    ]


def test_budgets_need_attention_from_80_percent(admin, author, member, desk):
    charged(member, desk, "0.8")
    team = member.user.organizations.get()
    for subject in ({"user": member.user}, {"agent": desk}, {"organization": team}):
        Budget.objects.create(limit_usd=1, period="day", **subject)
        Budget.objects.create(limit_usd="1.01", period="month", **subject)
    Budget.objects.create(limit_usd="0.1", user=author.user)
    (concern,) = admin.api("GET", "/attention")["concerns"]
    assert concern["message"] == "3 budgets are 80% spent or more"

    tallied = Budget.objects.get(user=author.user)
    tally = {"tally_usd": "0.09", "tally_from": tallied.standing.began_at}
    Budget.objects.filter(id=tallied.id).update(**tally, tally_until=timezone.now())
    running_out = [each for each in Budget.objects.all() if each.standing.percent >= 80]
    assert concerns_of(admin.caller)[0].count == len(running_out) == 4


def test_the_page_makes_a_fixed_number_of_queries_and_its_links_open(admin, member, desk):
    def queries():
        with CaptureQueriesContext(connection) as made:
            pages = admin.browser.get("/admin/"), admin.browser.get(f"{PANELS}?by=model")
        return len(made), pages

    ran(member, desk)
    queries()
    few, _ = queries()
    for number in range(12):
        run = ran(member, desk, days_ago=number, model=f"model{number}", status="failed")
        Feedback.objects.create(run=run, user=member.user, rating="down")
        charged(member, desk, None)
    Budget.objects.create(limit_usd=0, user=member.user)
    many, (home, page) = queries()
    assert many == few and "10 others" in page.text and "The CSV has 3 more" in words(page)
    links = [concern.url for concern in home.context["concerns"]]
    links.append(PANELS + page.context["groups"][0]["link"])
    assert [admin.browser.get(link).status_code for link in links] == [200] * 5


def test_top_lists_only_the_busiest_and_keeps_the_total(admin, desk):
    for model in ("large", "small", "small"):
        ran(admin, desk, model=model)
    whole, short = (admin.api("GET", f"/usage?by=model&top={top}") for top in (0, 1))
    assert short == {
        "total": whole["total"],
        "groups": whole["groups"][:1],
        "days": whole["days"][1:],
    }
    assert [list(whole[key][0]) for key in ("groups", "days")] == [
        list(serializer().fields) for serializer in (UsageGroupSerializer, UsageDaySerializer)
    ]


def test_a_bad_question_is_refused_by_name(admin, desk):
    assert "days" in admin.refused(400, "GET", "/usage?days=91")
    assert "by" in admin.refused(400, "GET", "/usage/export?by=colour")
    assert "days: Input should be" in words(admin.browser.get(f"{PANELS}?days=soon"))
