import json
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.db import connection

from agentconsole.privacy import views
from agents.runs.memories.keeping import keep
from agents.runs.models import Memory, Message, Run
from agents.spending.models import Charge
from core.accounts.models import AuditEntry, User
from core.notices.models import Notice
from core.tracing.models import Backend
from knowledge.catalog.models import LoggedQuery
from knowledge.indexing import sweeping
from tests.support.attachments import Thread, picture
from tests.support.cast import Person
from tests.support.console import submit, words
from tests.support.queries import aggregate, grant, metric, stock


@pytest.fixture
def leaver(transactional_db):
    return Person("quillon", "member", "meridian")


def tables_holding(text):
    found = set()
    with connection.cursor() as cursor:
        for model in apps.get_models():
            table = model._meta.db_table
            cursor.execute(f'SELECT 1 FROM "{table}" t WHERE t::text ILIKE %s', [f"%{text}%"])
            if cursor.fetchone():
                found.add(table)
    return found


def unzipped(response):
    assert response.status_code == 200
    with ZipFile(BytesIO(b"".join(response.streaming_content))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rows(files, name):
    return [json.loads(line) for line in files[f"{name}.jsonl"].splitlines()]


def test_a_person_is_exported_and_then_erased_from_every_table(
    admin, leaver, member, world, door, library, studio, run_jobs, monkeypatch
):
    agent = world.agent("The prompt is hidden.", visibility="public")
    admin.api("PATCH", "/users/quillon", {"full_name": "Zebrawood", "email": "zebrawood@a.example"})
    thread = Thread(leaver)
    thread.attach("zebrawood.txt", b"A zebrawood invoice.")
    thread.attach("a.png", picture())
    run_jobs()
    run = door.run(leaver, agent, "Is zebrawood dear?", thread.id)
    others = door.run(member, agent, "Is teak dear?")
    leaver.api("PUT", f"/runs/{run['id']}/feedback", {"rating": "down", "comment": "zebrawood!"})
    said = Message.objects.filter(conversation=thread.id).first()
    fact = {"text": "Likes zebrawood", "said_at": said.created_at, "message": said}
    keep(Memory(owner=leaver.user, agent=said.run.agent, **fact))
    Notice.objects.create(recipient=leaver.user, key="k", type="test", title="zebrawood is in")
    source = stock(admin)
    grant(admin, source, leaver, ["north"])
    query = {"query": aggregate(metric("count", id="zebrawood"))}
    leaver.api("POST", f"/sources/{source.name}/run_query", query)
    flow = studio.save({"id": "a", "wait": "1h"}, organization="meridian")
    leaver.api("POST", f"/workflows/{flow}/runs", {"input": {"wood": "zebrawood"}})
    case = admin.api("POST", f"/runs/{run['id']}/case", {})
    admin.api("POST", f"/suites/{case['suite']}/runs", {})
    run_jobs()
    assert tables_holding("zebrawood") >= {
        *("runs_message", "runs_run", "runs_attachment", "runs_memory", "runs_feedback"),
        *("notices_notice", "catalog_loggedquery", "workflows_workflowrun", "knowledge_chunk"),
        *("evals_case", "evals_caseresult"),
    }

    files = unzipped(leaver.send("GET", "/users/quillon/export"))
    assert rows(files, "profile")[0]["username"] == "quillon"
    assert rows(files, "runs.message.conversation-owner")[0]["text"] == "Is zebrawood dear?"
    assert [step["text"] for step in rows(files, "steps")] == [run["text"]]
    assert rows(files, "runs.memory.owner")[0]["text"] == "Likes zebrawood"
    attached = {content for name, content in files.items() if name.startswith("attachments/")}
    assert len(attached) == 2 and b"A zebrawood invoice." in attached
    everything = b"".join(files.values())
    assert not any(text in everything for text in (b"teak", b"hidden", leaver.token.encode()))

    charges = Charge.objects.count()
    job = admin.api("POST", "/users/quillon/erase", {"confirm": "quillon"})
    leaver.refused(401, "GET", "/conversations")
    run_jobs()
    assert admin.api("GET", f"/jobs/{job['id']}")["status"] == "succeeded"
    monkeypatch.setattr(sweeping, "GRACE", sweeping.GRACE * 0)
    sweeping.sweep()
    assert tables_holding("zebrawood") == set()
    assert tables_holding("quillon") == {"accounts_auditentry"}
    assert Charge.objects.count() == charges and not LoggedQuery.objects.exists()
    assert [str(id) for id in Run.objects.values_list("id", flat=True)] == [others["id"]]
    (tried,) = admin.api("GET", "/eval-runs")["results"]
    assert admin.browser.get(f"/admin/evals/evalrun/{tried['id']}/change/").status_code == 200


def test_only_the_person_and_admins_export_and_only_admins_erase(admin, author, member):
    author.refused(404, "GET", "/users/member/export")
    member.refused(403, "POST", "/users/member/erase", {"confirm": "member"})
    for action in ("export", "erase"):
        assert author.browser.get(f"/admin/people/{member.user.id}/{action}/").status_code == 403

    own = unzipped(member.browser.get("/privacy/export"))
    theirs = unzipped(admin.browser.get(f"/admin/people/{member.user.id}/export/"))
    assert rows(own, "profile") == rows(theirs, "profile")
    read = AuditEntry.objects.filter(kind="personal data").values_list("actor", "subject")
    assert list(read) == [("admin", "member"), ("member", "member")]


def test_erasing_is_confirmed_and_waits_for_what_others_rely_on(admin, author, world, run_jobs):
    page = f"/admin/people/{author.user.id}/erase/"
    assert "confirm" in admin.refused(400, "POST", "/users/author/erase", {"confirm": "autor"})
    assert "Another admin" in admin.refused(409, "POST", "/users/admin/erase", {"confirm": "admin"})
    assert "Repeat the username" in words(submit(admin, page, confirm="autor"))
    author.api("POST", "/skills", {"name": "tides", "description": "d", "content": "c"})
    assert "still owns 1 skill" in words(submit(admin, page, confirm="author"))
    assert User.objects.get(username="author").is_active

    admin.api("POST", "/users/author/hand-over", {"to": "admin"})
    assert "this job is erasing them" in words(submit(admin, page, confirm="author"))
    run_jobs()
    assert not User.objects.filter(username="author").exists()


def test_a_turn_that_is_going_on_is_stopped_first(admin, member, world, door, run_jobs):
    agent = world.agent(model=world.model("words-1000-100"), visibility="public")
    stream = door.chat(member, agent, "Go on", stream=True)
    assert Run.objects.get().status == "running"
    admin.api("POST", "/users/member/erase", {"confirm": "member"})
    run_jobs()
    stream.read()
    assert not Run.objects.exists() and not User.objects.filter(username="member").exists()
    assert not Charge.objects.exclude(user=None).exists()


def test_someone_who_is_activated_again_in_time_is_spared(admin, member, run_jobs):
    job = admin.api("POST", "/users/member/erase", {"confirm": "member"})
    admin.api("PATCH", "/users/member", {"is_active": True})
    run_jobs()
    assert admin.api("GET", f"/jobs/{job['id']}")["error"]["code"] == "reactivated"
    assert member.user.memberships.exists()


def test_people_are_told_who_reads_and_those_who_do_are_audited(
    admin, author, teammate, outsider, member, world, door
):
    agent = world.agent(by=author, organization="meridian", visibility="org")
    run = door.run(member, agent, "Hello")
    assert "editors can read this chat" in words(member.browser.get("/chat/"))
    assert "Edited by author, and the authors in meridian" in words(member.browser.get("/privacy/"))
    assert member.api("GET", "/privacy") == {
        "editors": [{"agent": agent, "owner": "author", "organization": "meridian"}],
        "traces_hold_words": False,
    }

    outsider.refused(404, "GET", f"/runs/{run['id']}")
    admin.refused(404, "GET", f"/conversations/{run['conversation']}/messages")
    teammate.api("GET", f"/runs/{run['id']}/context")
    admin.browser.get(f"/admin/runs/run/{run['id']}/change/")
    readers = AuditEntry.objects.filter(action="read", subject_id=run["id"])
    assert [entry.actor for entry in readers] == ["admin", "teammate"]


def test_people_are_told_when_traces_hold_their_words(member, collector):
    Backend.objects.create(name="traces", kind="otlp", url=collector.url, send_content=True)
    assert "also sent to a trace backend" in words(member.browser.get("/privacy/"))


def test_the_agents_that_answered_are_paged(member, world, door, monkeypatch):
    monkeypatch.setattr(views, "AGENTS_ON_A_PAGE", 1)
    for name in ("alder", "birch"):
        door.run(member, world.agent(name=name, visibility="public"), "Hello")
    first, second = (words(member.browser.get(f"/privacy/?page={n}")) for n in (1, 2))
    assert "alder" in first and "birch" not in first and "1 of 2 Next" in first
    assert "birch" in second and "alder" not in second
    assert len(member.api("GET", "/privacy")["editors"]) == 2
