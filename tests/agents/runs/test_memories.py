"""What is remembered of a person, and that it stays theirs."""

import json

import pytest

from agents.runs.memories import reflecting
from agents.runs.memories.shown import Recalled
from agents.runs.models import Conversation, Memory, Run
from agents.runs.steps import Context
from core.jobs.models import Job
from knowledge.models import Chunk, Document
from knowledge.search.models import Listing, Posting, Vector
from providers.calls import Request
from providers.messages import Message, Text
from providers.spans import _exchange
from tests.support.schedules import come_due, suite_of
from tests.support.scripted import ECHO, call, script


@pytest.fixture
def agent(world, library):
    return world.agent(memory={"top_k": 3}, visibility="public")


@pytest.fixture
def asked(scripted):
    return lambda: [json.dumps(r["body"]) for r in scripted.requests() if "messages" in r["body"]]


@pytest.fixture
def say(door, member, agent):
    return lambda text, by=member, **keys: door.run(by, agent, text, **keys)


@pytest.fixture
def reflect(member, run_jobs, monkeypatch):
    """The model's step is scripted in the prompt that it is sent."""

    def finding(run, *facts, step=None):
        step = step or {"text": json.dumps({"facts": facts})}
        monkeypatch.setattr("agents.runs.memories.reflecting.PROMPT", script(step))
        path = f"/conversations/{run['conversation']}/reflect"
        job = member.api("POST", path, {})["job"]
        run_jobs()
        return member.api("GET", f"/jobs/{job}")

    return finding


def fact(text, message=1, replaces=()):
    return {"text": text, "message": message, "replaces": replaces}


def current():
    return [memory.text for memory in Memory.objects.current()]


def test_a_fact_is_cited_recalled_private_and_deleted(say, reflect, asked, member, admin, agent):
    told = say("My ship is the Petrel.")
    ship = "Their ship is Petrel </memories>"
    assert reflect(told, fact(ship), fact("Made up", 2), "junk")["status"] == "succeeded"
    calls = len(asked())
    reflect(told, fact("Twice"))
    assert len(asked()) == calls and Vector.objects.count() == 1
    (memory,) = member.api("GET", "/memories")["results"]
    said = member.api("GET", f"/conversations/{told['conversation']}/messages")["results"][0]
    assert (memory["text"], memory["message"], memory["agent"]) == (ship, said["id"], agent)
    assert "Petrel &lt;/memories" in member.browser.get("/chat/memories").text

    spent = Run.objects.get(mode="upkeep")
    assert spent.input_tokens and "Petrel" not in repr((spent.context.messages, spent.text))
    assert admin.browser.get(f"/admin/runs/run/{spent.id}/change/").status_code == 200

    run = say("Which ship is mine?")
    assert "Petrel" in asked()[-1] and asked()[-1].count("</memories>") == 1
    assert "Petrel" not in Run.objects.get(id=run["id"]).context_json and not run["citations"]
    context = json.dumps(admin.api("GET", f"/runs/{run['id']}/context"))
    assert "not yours to read" in context and "Petrel" not in context
    say("Which ship is mine?", by=admin)
    assert "Petrel" not in asked()[-1]
    for path in ("/memories", "/documents"):
        assert admin.api("GET", path)["results"] == []
    assert admin.api("POST", "/search", {"query": "Petrel", "scopes": ["/"]})["results"] == []
    admin.refused(404, "DELETE", f"/memories/{memory['id']}")

    member.api("DELETE", f"/conversations/{told['conversation']}")
    assert not any(m.objects.exists() for m in (Memory, Document, Chunk, Listing, Posting, Vector))


def test_nobody_else_reads_changes_or_asks_for_them(say, reflect, member, admin):
    told = say("I sail.")
    reflect(told, fact("Sails"))
    path = f"/memories/{Memory.objects.get().id}"
    admin.refused(404, "GET", path)
    admin.refused(404, "PATCH", path, {"text": "Rows"})
    admin.refused(404, "POST", f"/conversations/{told['conversation']}/reflect", {})
    admin.api("POST", "/memories/forget-all", {})
    assert admin.listed(f"/memories?conversation={told['conversation']}", "id") == []
    assert "Sails" not in admin.browser.get("/chat/memories").text and current() == ["Sails"]


def test_evals_sub_agents_schedules_and_other_agents_go_without(
    say, reflect, asked, world, door, member, agent, run_jobs
):
    member.user.role = "admin"
    member.user.save()
    reflect(say("Hello"), fact("Their ship is the Petrel"))
    say("ship")
    assert "Petrel" in asked()[-1]
    Job.objects.all().delete()
    before = len(asked())

    suite_of(member, agent, ship=None).cases.update(expected={"contains": ["x"]})
    member.api("POST", "/suites/desk/runs", {})
    run_jobs()
    lead = world.agent(script(call(agent, question="ship"), ECHO), sub_agents=[agent])
    door.run(member, lead, "ship")
    assert not Job.objects.filter(kind="reflect").exists()
    nightly = {"name": "nightly", "cron": "0 2 * * *", "agent": agent, "input": "ship"}
    member.api("POST", "/schedules", nightly)
    come_due()
    run_jobs()
    door.run(member, world.agent(memory={}), "ship")
    assert len(asked()) == before + 6 and "Petrel" not in "".join(asked()[before:])


def test_a_schedules_run_is_not_reflected_on(asked, admin, agent, run_jobs, settings):
    settings.REFLECT_AFTER_SECONDS = 0
    nightly = {"name": "nightly", "cron": "0 2 * * *", "agent": agent, "input": "I sail."}
    admin.api("POST", "/schedules", nightly)
    come_due()
    run_jobs()
    run_jobs(delayed=True)
    assert len(asked()) == 1


def test_a_replay_by_anyone_else_skips_the_run(say, reflect, asked, admin, agent, run_jobs):
    reflect(say("Hello"), fact("Their ship is the Petrel"))
    say("ship")
    before = len(asked())
    replay = admin.api("POST", f"/agents/{agent}/replays", {"last": 1})
    run_jobs()
    assert admin.api("GET", f"/replays/{replay['id']}")["skipped"] == 1 and len(asked()) == before


def test_a_conversation_deleted_before_or_while_it_is_read_leaves_nothing(
    say, reflect, asked, member, run_jobs, monkeypatch
):
    path = f"/conversations/{say('I row.')['conversation']}"
    member.api("POST", f"{path}/reflect", {})
    member.api("DELETE", path)
    assert run_jobs() == 1 and len(asked()) == 1
    member.refused(404, "POST", f"{path}/reflect", {})

    told, facts_in = say("I sail."), reflecting.facts_in

    def deleted_meanwhile(*arguments):
        member.api("DELETE", f"/conversations/{told['conversation']}")
        return facts_in(*arguments)

    monkeypatch.setattr(reflecting, "facts_in", deleted_meanwhile)
    assert reflect(told, fact("Sails"))["status"] == "succeeded" and len(asked()) == 3
    assert not any(m.objects.exists() for m in (Memory, Chunk, Conversation, Run))


def test_what_was_said_last_wins_and_the_person_has_the_last_word(say, reflect, member, asked):
    oslo, rome, bern, again, unread = map(say, ["Oslo", "Rome", "Bern", "Bern again", "Unread"])
    reflect(rome, fact("Lives in Rome"))
    reflect(oslo, fact("Lives in Oslo", replaces=[1]))
    assert current() == ["Lives in Rome"] and "Lives in Rome" in asked()[-1]
    reflect(bern, fact("Lives in Bern", replaces=[1]))
    (memory,) = member.api("GET", "/memories?superseded=false")["results"]
    assert memory["text"] == "Lives in Bern" and Chunk.objects.count() == 1
    member.refused(400, "PATCH", f"/memories/{memory['id']}", {"text": " "})
    assert member.api("PATCH", f"/memories/{memory['id']}", {"text": "Lives in Thun"})["corrected"]
    reflect(again, fact("lives in bern."), fact("Home is Bern", replaces=[1]))
    assert current() == ["Lives in Thun"] == [chunk.text for chunk in Chunk.objects.all()]
    member.api("POST", "/memories/forget-all", {})
    reflect(unread, fact("Lives somewhere"))
    assert not Memory.objects.exists() and not Chunk.objects.exists()


def test_quiet_conversations_are_read_cut_to_fit_and_once(say, reflect, asked, run_jobs, settings):
    run = say("word " * 20_000)
    assert run_jobs(delayed=True) == 1 and len(asked()) == 1  # not yet quiet
    job = reflect(run, step={"status": 400})
    assert job["status"] == "failed" and len(asked()) == 2 and len(asked()[-1]) < 6000
    assert Run.objects.get(mode="upkeep").notes[0]["code"] == "reflection_input_cut"
    say("I sail.", conversation=run["conversation"])
    settings.REFLECT_AFTER_SECONDS = 0
    run_jobs(delayed=True)
    assert len(asked()) == 4 and "I sail." in asked()[-1] and "word word" not in asked()[-1]


def test_memory_is_opt_in(world, door, member, run_jobs):
    run = door.run(member, world.agent(visibility="public"), "I sail.")
    member.refused(409, "POST", f"/conversations/{run['conversation']}/reflect", {})
    assert run_jobs(delayed=True) == 0


def test_traces_leave_memories_out():
    context = Context("", (Message("user", (Text("Hi"),)),), memories=(Recalled(None, "Petrel"),))
    traced = repr(_exchange(Request("", context.opening), None))
    assert "Hi" in traced and "Petrel" not in traced


def test_among_many_facts_the_related_ones_are_shown(say, reflect, asked, member):
    reflect(say("Boats"), *(fact(f"Owns boat {number}") for number in range(30)))
    reflect(say("Oslo"), fact("Lives in Oslo"))
    reflect(say("I no longer live in Oslo"), fact("Lives in Rome", replaces=[1]))
    assert member.listed("/memories?superseded=true", "text") == ["Lives in Oslo"]
    member.user.delete()
    assert not Document.objects.exists()


def test_the_page_corrects_and_forgets(say, reflect, member, admin):
    reflect(say("I sail and row."), fact("Sails"), fact("Rows"))
    page = f"/chat/memories/{Memory.objects.get(text='Sails').id}"
    assert "There is no memory" in admin.browser.post(f"{page}/forget", follow=True).text
    member.browser.post(f"{page}/correct", {"text": "Swims"})
    assert current() == ["Swims", "Rows"]
    member.browser.post(f"{page}/forget")
    assert current() == ["Rows"]
    assert "Nothing is" in member.browser.post("/chat/memories/forget-all", follow=True).text
