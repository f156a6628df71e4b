"""Subtotals change how soon the figures come, and never what they are."""

import random
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentconsole.overview import jobs, shares
from agentconsole.overview.figures import total_of
from agentconsole.overview.models import Share, Subtotal, Tally
from agentconsole.overview.query import UsageQuery
from agentconsole.overview.scope import scope_of
from agentconsole.overview.tasks import tally_past_days
from agentconsole.overview.usage import usage_for
from agents.models import Agent
from agents.runs.models import Feedback, Run
from tests.agentconsole.overview.using import charged, ran

DAYS, TOP = 10, 2
QUERIES = [
    UsageQuery(by="agent", days=DAYS + 1),
    UsageQuery(by="agent", days=4, model="large"),
    UsageQuery(by="person", days=DAYS - 1),
    UsageQuery(by="model", days=DAYS),
    UsageQuery(by="person", days=DAYS, agent="agent0"),
]


@pytest.fixture
def tally(run_jobs, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_DAYS", DAYS)
    monkeypatch.setattr(shares, "MAX_DAYS", DAYS)
    monkeypatch.setattr(shares, "MIN_TALLIES", 15)

    def tally():
        tally_past_days()
        run_jobs()
        assert not shares.are_behind()

    return tally


@pytest.fixture
def people(admin, author, outsider, member, world):
    """The author edits three agents, and the outsider one. Seconds are whole, so sums are exact."""
    model = world.model()
    for number, owner in enumerate([author, author, author, outsider, admin]):
        world.agent(name=f"agent{number}", by=owner, model=model)
    chance, agents = random.Random(1), list(Agent.objects.order_by("id"))
    everyone = [admin, author, outsider, member]
    for seconds in chance.sample(range(1, 999), 60):
        use = {"person": chance.choice(everyone), "agent": chance.choice(agents)}
        use |= {"days_ago": chance.randint(0, DAYS), "model": chance.choice(["small", "large"])}
        run = ran(**use, seconds=seconds, status=chance.choice(["succeeded"] * 3 + ["failed"]))
        charged(**use, cost=chance.choice([None, Decimal(seconds) / 1000]))
        if seconds % 5 == 0:
            Feedback.objects.create(run=run, user=run.user, rating="up")
    return everyone


def answers(people):
    """Each whole answer, once the short one has been held against it."""
    found = []
    for caller in (person.caller for person in people):
        for query in QUERIES:
            whole, short = usage_for(caller, query), usage_for(caller, query, TOP)
            busiest = list(whole.groups.items())[:TOP]
            assert list(short.groups.items()) == busiest and short.names == len(whole.groups)
            for day in whole.days:
                of_day = {name: each for (at, name), each in whole.daily.items() if at == day}
                for name, _ in busiest:
                    assert short.daily.get((day, name)) == of_day.pop(name, None)
                assert short.daily.get((day, None), total_of([])) == total_of(of_day.values())
            found.append(whole.daily)
    return found


def one_by_one(people):
    Share.objects.all().delete()
    return [usage_for(person.caller, query).daily for person in people for query in QUERIES]


def queries_for(person):
    with CaptureQueriesContext(connection) as made:
        usage_for(person.caller, QUERIES[2], TOP)
    return len(made)


def shares_read_by(person):
    with scope_of(person.caller, QUERIES[0]) as scope:
        return len(scope.shares)


def test_the_figures_are_those_of_the_runs_themselves(people, tally):
    expected, queries = one_by_one(people), [*map(queries_for, people)]
    tally()
    assert [*map(queries_for, people)] == queries
    assert [shares_read_by(person) for person in people] == [1, 1, 0, 0]
    assert answers(people) == expected


@pytest.mark.full
def test_nobody_can_be_among_the_busiest(people, tally, admin, author, outsider, member):
    tally()
    for rows in (Tally, Subtotal):  # as deleting them would
        rows.objects.filter(user__in=[member.user, outsider.user]).update(user=None)
    assert "" in usage_for(author.caller, QUERIES[2], TOP).groups
    assert answers([admin, author]) == one_by_one([admin, author])


@pytest.mark.full
def test_they_follow_late_runs_and_agents_and_people_that_move_or_go(
    people, tally, admin, author, outsider, member
):
    waiting = ran(member, Agent.objects.get(name="agent0"), days_ago=2, status="waiting")
    tally()
    Run.objects.filter(id=waiting.id).update(status="failed")
    tally()
    Agent.objects.filter(name="agent1").update(owner=outsider.user, organization=None)
    member.user.delete()
    assert [shares_read_by(person) for person in (admin, author, outsider)] == [1, 0, 0]
    assert shares.are_behind() and Tally.objects.filter(user=None).exists()
    assert answers([admin, author, outsider]) == one_by_one([admin, author, outsider])


@pytest.mark.full
def test_a_share_is_made_again_for_the_agents_that_stay(people, tally, author, outsider):
    tally()
    Agent.objects.filter(name="agent1").update(owner=outsider.user, organization=None)
    tally()
    assert (shares_read_by(author), shares_read_by(outsider)) == (1, 1)
    Share.objects.update(has_running_totals=False)  # as while the job is at work
    assert answers([author]) == one_by_one([author])
