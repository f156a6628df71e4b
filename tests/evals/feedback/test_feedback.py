import pytest

from agents.runs.models import Message, Run
from core.accounts.models import AuditEntry
from evals.models import Case
from tests.support.console import submit, words
from tests.support.scripted import call, script

QUEUE = "/admin/runs/feedback/"
SHARED = {"visibility": "public", "organization": "meridian"}


@pytest.fixture
def ask(member, run_jobs):
    def ask(*said):
        """The member's run. `said` is a question, after any earlier questions and answers."""
        roles = ["user", "assistant"] * len(said)
        messages = [
            {"role": role, "content": text} for role, text in zip(roles, said, strict=False)
        ]
        started = member.api("POST", "/runs", {"agent": "desk", "messages": messages})
        member.refused(409, "PUT", f"/runs/{started['id']}/feedback", {"rating": "up"})
        run_jobs()
        return started["id"]

    return ask


def test_feedback_reaches_only_the_agents_editors(ask, world, member, author, teammate, outsider):
    world.agent(name="desk", by=author, **SHARED)
    own = f"/runs/{ask('Hello')}/feedback"
    member.refused(404, "GET", own)
    for method in ("GET", "PUT", "DELETE"):
        outsider.refused(404, method, own, {"rating": "up"})
    member.refused(404, "PUT", "/runs/nonsense/feedback", {"rating": "up"})
    for bad in [{"rating": "meh"}, {"comment": "x" * 2001}, {"stars": 5}]:
        assert next(iter(bad)) in member.refused(400, "PUT", own, {"rating": "up"} | bad)

    member.api("PUT", own, {"rating": "up", "comment": " <b>Wrong</b>\0 "})
    given = member.api("PUT", own, {"rating": "down"})
    assert (given["comment"], given["agent"], given["user"]) == ("<b>Wrong</b>", "desk", "member")
    teammate.api("PUT", own, {"rating": "up"})
    assert member.api("GET", own) == given
    assert author.listed("/feedback?rating=down&agent=desk&handled=false", "id") == [given["id"]]
    assert member.listed("/feedback") == outsider.listed("/feedback") == []
    member.refused(404, "PATCH", f"/feedback/{given['id']}", {"handled": True})
    assert "Wrong" not in words(outsider.browser.get(QUEUE))
    assert outsider.browser.post(f"{QUEUE}{given['id']}/mark/").status_code == 404
    listed = author.browser.get(f"{QUEUE}?rating__exact=down&agent=desk")
    assert "&lt;b&gt;Wrong" in listed.text and "Feedback 1" in words(listed)

    assert "Wrong" not in words(submit(author, f"{QUEUE}{given['id']}/mark/", handled="yes"))
    assert "Reopen" in words(author.browser.get(f"{QUEUE}?handled=yes"))
    assert member.api("PUT", own, given)["handled"]
    assert not member.api("PUT", own, {"rating": "down", "comment": "Still wrong"})["handled"]
    assert author.api("PATCH", f"/feedback/{given['id']}", {"handled": True})["handled"]
    member.api("DELETE", own)
    (left,) = author.listed("/feedback", "id")
    submit(author, QUEUE, action="mark_handled", _selected_action=left)
    assert author.listed("/feedback?handled=true", "user") == ["teammate"]


def test_a_run_becomes_a_case_without_its_answer(ask, world, member, author, outsider, run_jobs):
    world.agent(script({"text": "Five."}), name="scout", by=author, **SHARED)
    steps = script(call("agent__scout", question="Sum?"), {"text": "It is 5."})
    world.agent(steps, name="desk", by=author, sub_agents=["scout"], **SHARED)
    author.api("POST", "/suites", {"name": "desk-cases", "agent": "scout"})
    run = ask("Hi", "Hello", "Two and two?")
    member.api("PUT", f"/runs/{run}/feedback", {"rating": "down", "comment": "It is 4"})
    member.refused(403, "POST", f"/runs/{run}/case", {})
    outsider.refused(404, "POST", f"/runs/{run}/case", {})
    assert outsider.browser.post(f"{QUEUE}case/{run}/").status_code == 404
    assert "suite" in author.refused(400, "POST", f"/runs/{run}/case", {"suite": "desk-cases"})

    case = author.api("POST", f"/runs/{run}/case")
    assert [line["text"] for line in case["input"]] == ["Hi", "Hello", "Two and two?"]
    assert (case["suite"], case["expected"]) == ("desk-cases-2", {})
    assert case["metadata"] == {"feedback": "It is 4", "answered": "It is 5.", "called": "scout"}
    assert author.listed("/feedback", "handled") == [True]
    assert AuditEntry.objects.filter(action="read", actor="author", subject_id=run).exists()
    again = submit(author, f"{QUEUE}case/{run}/")
    assert again.redirect_chain[-1][0].endswith(f"/cases/{case['id']}/")
    assert Case.objects.count() == 1 and "expects nothing yet" in words(again)
    assert "Open its case" in words(author.browser.get(f"/admin/runs/run/{run}/change/"))

    child = author.api("POST", f"/runs/{Run.objects.get(parent=run).id}/case", {})
    assert (child["suite"], child["input"], child["expected"]) == ("desk-cases", "Sum?", {})

    author.api("POST", "/suites/desk-cases/runs", {})
    run_jobs()
    (trial,) = author.listed("/runs?mode=eval", "id")
    author.refused(409, "POST", f"/runs/{trial}/case", {})
    author.refused(409, "PUT", f"/runs/{trial}/feedback", {"rating": "up"})


def test_a_run_that_nobody_faulted_gives_its_route_to_a_suite_with_a_dataset(ask, world, author):
    world.agent(name="scout", by=author, **SHARED)
    steps = script(call("agent__scout", question="Sum?"), {"text": "It is 5."})
    world.agent(steps, name="desk", by=author, sub_agents=["scout"], **SHARED)
    author.api("POST", "/suites", {"name": "gold", "agent": "desk", "dataset": "gold"})
    case = author.api("POST", f"/runs/{ask('Two and two?')}/case")
    assert (case["suite"], case["expected"]) == ("gold", {"agents": ["scout"]})


def test_a_case_has_only_the_history_that_the_model_was_shown(ask, world, author):
    world.agent(name="desk", by=author, context_policy={"window_messages": 3}, **SHARED)
    run = ask("Old", "Older", "Hi", "Hello", "Why?")
    Message.objects.filter(text="Hello").update(text="")
    lines = author.api("POST", f"/runs/{run}/case", {})["input"]
    assert [line["role"] for line in lines] == ["user", "assistant", "user"]
    assert (lines[0]["text"], lines[2]["text"]) == ("Hi", "Why?")
