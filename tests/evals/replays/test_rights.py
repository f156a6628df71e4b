"""Which runs are replayed, and who reads the results."""

import json
from uuid import uuid4

from agents.runs.models import Run
from core.accounts.models import AuditEntry, Organization
from tests.support.attachments import Thread, picture
from tests.support.scripted import ECHO, call, script


def reasons(replay):
    return [
        each["reason"]["code"] if each["reason"] else each["outcome"] for each in replay["results"]
    ]


def test_only_real_readable_runs_are_used(replays, world, admin, author, outsider, member, door):
    agent = world.agent(by=author, visibility="public")
    path = f"/agents/{agent}/replays"
    assert "no real runs" in author.refused(409, "POST", path, {"last": 5})
    older, newer = (door.run(member, agent, text) for text in ("One", "Two"))
    failed = door.run(member, agent, script({"status": 400}))
    lead = world.agent(script(call(agent, question="Go"), ECHO), sub_agents=[agent])
    foreign = door.run(admin, lead, "Go")
    reads = AuditEntry.objects.filter(action="read", actor="author")

    started = replays.start(agent, author, last=1)
    replays.run_jobs()
    assert [entry.subject_id for entry in reads] == [newer["id"]]
    (result,) = author.api("GET", f"{started}/results?outcome=same")["results"]
    assert (result["original"], result["question"], reads.all().count()) == (newer["id"], "Two", 2)
    assert author.api("GET", f"{started}/results?outcome=changed")["results"] == []
    everything = replays.run(agent, author, last=1000)
    assert [each["original"] for each in everything["results"]] == [newer["id"], older["id"]]

    child = str(Run.objects.get(parent=foreign["id"]).id)
    odd = replays.run(agent, author, runs=[failed["id"], child, result["run"]])
    assert (odd["status"], odd["skipped"], odd["same"]) == ("finished", 3, 0)
    assert reasons(odd) == ["no_answer", "not_top_level", "not_a_real_run"]
    Run.objects.filter(id=older["id"]).update(has_context=False)
    assert reasons(replays.run(agent, author, runs=[older["id"]])) == ["context_deleted"]

    both = {"runs": [older["id"]], "last": 1}
    unseen = [{"runs": [id]} for id in (foreign["id"], str(uuid4()), "x")]
    counts = [{"last": n} for n in (0, 1001, True)]
    for body in ({}, both, {"runs": []}, *unseen, *counts, {"last": 1, "revision": 10**30}):
        author.refused(400, "POST", path, body)
    author.refused(400, "GET", f"{started}/results?outcome=better")
    for person in (outsider, member):
        person.refused(403, "POST", path, {"last": 1})
        person.refused(404, "GET", f"{started}/results")
        person.refused(404, "POST", f"{started}/cancel")
        assert person.listed("/replays", "id") == []
    assert outsider.browser.get(f"/admin/evals/replay/{odd['id']}/progress/").status_code == 404
    assert len(author.listed(path, "id")) == 4

    member.api("DELETE", f"/conversations/{newer['conversation']}")
    assert not Run.objects.filter(context_json__contains="Two").exists()
    (result,) = author.api("GET", f"{started}/results")["results"]
    assert (result["outcome"], result["after"]) == ("same", None) and result["withheld"]


def test_passages_and_attachments_stay_with_their_readers(
    replays, world, admin, author, member, door, library
):
    agent = world.agent(by=author, visibility="public", scopes=["/hr"])
    thread = Thread(author)
    thread.attach("cat.png", picture())
    thread.attach("diary.txt", "My cat is called Biscuit.")
    library.run_jobs()
    door.run(author, agent, "What is my cat called?", thread.id)
    shown = world.scripted.requests()[-1]["body"]
    assert "Biscuit" in json.dumps(shown) and "base64" in json.dumps(shown)
    own = replays.run(agent, author, last=1)
    assert reasons(own) == ["same"] and world.scripted.requests()[-1]["body"] == shown
    assert admin.api("GET", f"/replays/{own['id']}/results")["results"][0]["after"] is None
    assert reasons(replays.run(agent, admin, last=1)) == ["private_attachment"]

    library.add("pay.txt", "The director's pay is ninety thousand.", "/hr")
    door.run(member, agent, "What is the director's pay?")
    before = replays.run(agent, author, last=1)
    assert reasons(before) == ["same"] and before["results"][0]["after"]
    Organization.objects.create(name="board")
    admin.api("PUT", "/folders", {"path": "/hr", "readers": ["board"]})
    asked = len(world.scripted.requests())
    assert reasons(replays.run(agent, author, last=1)) == ["folder_closed"]
    assert len(world.scripted.requests()) == asked
    assert author.api("GET", f"/replays/{before['id']}/results")["results"][0]["after"] is None
