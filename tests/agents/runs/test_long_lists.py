"""Lists that are neither counted nor searched row by row."""

import re

import pytest

from agents.models import Agent
from agents.runs.models import Feedback, Run
from core.console import logs
from knowledge.models import Document
from tests.agentconsole.overview.using import charged, ran

RUNS, LEDGER = "/admin/runs/run/", "/admin/spending/charge/"


def listed(person, address):
    return list(person.browser.get(address).context["cl"].result_list)


def test_a_long_list_is_counted_only_a_little_ahead_and_every_page_is_reached(
    admin, world, monkeypatch
):
    monkeypatch.setattr(logs, "COUNTED_AHEAD", 4)
    monkeypatch.setattr(logs.LogAdmin, "list_per_page", 2)
    agent = Agent.objects.get(name=world.agent())
    runs = [ran(admin, agent, days_ago=n) for n in range(7)]

    def count_on(page):
        text = " ".join(admin.browser.get(f"{RUNS}?p={page}&status__exact=succeeded").text.split())
        return re.findall(r"(?:More than )?\d+ (?:runs|results)\b", text)

    assert count_on(1) == ["More than 4 runs"]
    assert count_on(2) == ["More than 6 runs"]
    assert count_on(3) == ["7 results", "7 runs"]
    assert [run for page in range(1, 5) for run in listed(admin, f"{RUNS}?p={page}")] == runs
    for past_the_end in (5, 0, 10**30):
        assert admin.browser.get(f"{RUNS}?p={past_the_end}").url == f"{RUNS}?e=1"


def test_an_action_on_all_takes_only_as_many_as_were_counted(admin, world, monkeypatch):
    monkeypatch.setattr(logs, "COUNTED_AHEAD", 2)
    agent = Agent.objects.get(name=world.agent())
    given = [ran(admin, agent).feedback.create(user=admin.user, rating="up") for _ in range(3)]
    chosen = {"action": "mark_handled", "select_across": 1, "_selected_action": given[2].id}
    admin.browser.post("/admin/runs/feedback/", chosen | {"index": 0})
    assert list(Feedback.objects.filter(handled=False)) == given[:1]


def test_the_queue_of_feedback_leaves_out_closed_folders_and_the_agents_of_others(
    admin, author, member, world
):
    own, other = (Agent.objects.get(name=world.agent(by=owner)) for owner in (author, admin))
    seen, withheld, elsewhere = runs = [ran(member, own), ran(member, own), ran(author, other)]
    for run in runs:
        run.feedback.create(user=run.user, rating="down")
    withheld.conversation.document = Document.objects.create(scope="/hr/pay", source="a")
    withheld.conversation.save()
    admin.api("PUT", "/folders", {"path": "/hr", "readers": []})

    def queue(person):
        return {each.run for each in listed(person, "/admin/runs/feedback/")}

    assert (queue(author), queue(admin)) == ({seen}, {seen, withheld, elsewhere})
    assert set(listed(author, RUNS)) == {seen, elsewhere}


def test_feedback_is_found_by_its_words_and_by_who_gave_it(admin, member, world):
    run = ran(admin, Agent.objects.get(name=world.agent()))
    for person, comment in [(admin, "Wrong date"), (member, "The date is wrong")]:
        run.feedback.create(user=person.user, rating="down", comment=comment)

    def found(words):
        return [each.user.username for each in listed(admin, f"/admin/runs/feedback/?q={words}")]

    assert found("date+WRONG") == ["member", "admin"]
    assert found('"wrong+date"') == ["admin"]
    assert (found("memb+date"), found("price")) == (["member"], [])


@pytest.fixture
def used(admin, member, world):
    world.model("giant")
    for person, name, model in [
        (admin, "desk", "giant"),
        (member, "desk", "plain"),
        (member, "former", "plain"),
    ]:
        if not Agent.objects.filter(name=name).exists():
            world.agent(name=name)
        ran(person, agent := Agent.objects.get(name=name), model=model)
        charged(person, agent, 1, model=model)
    agent.delete()
    assert Run.objects.filter(agent=None).count() == 1


def test_runs_and_charges_are_found_by_agent_person_or_model(admin, used):
    def found(address):
        return sorted(f"{row.user} {row.agent_name}" for row in listed(admin, address))

    for page in (RUNS, LEDGER):
        assert found(f"{page}?q=DESK") == ["admin desk", "member desk"]
        assert found(f"{page}?q=desk+member") == ["member desk"]
        assert found(f"{page}?q=giant") == ["admin desk"]
        assert found(f"{page}?q=former") == ["member former"]
        assert found(f"{page}?q=nowhere") == []
    assert found(f"{RUNS}?q=orme") == ["member former"]
    assert found(f"{LEDGER}?q=orme") == []
    for route in ("/runs", "/charges"):
        assert admin.listed(f"{route}?agent=desk&user=member", "user") == ["member"]
        assert admin.listed(f"{route}?user=nobody", "user") == []
