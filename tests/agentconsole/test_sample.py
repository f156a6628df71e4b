import io
import json

import pytest
from django.core.management import CommandError, call_command

from agentconsole.sample.loading import DESK
from agents.models import Agent
from core.accounts.models import AuditEntry
from core.jobs.models import Job
from tests.support.console import words
from tests.support.scripted import ECHO, call, script


def load():
    call_command("sample", "load", stdout=(said := io.StringIO()))
    return said.getvalue()


def test_the_first_page_loads_a_desk_that_answers_with_its_tools_skills_and_documents(
    world, admin, member, library, door, scripted
):
    world.model()
    assert "Load the sample" in words(admin.browser.get("/admin/welcome/"))
    page = admin.browser.post("/admin/welcome/sample/", follow=True)
    assert page.redirect_chain and DESK in words(page)
    library.run_jobs()
    assert admin.listed("/documents", "status") == ["ready"] * 3
    assert admin.listed("/extractions", "agent") == ["sample-invoice-reader"]

    calls = [
        ["warehouse_stock", {"part": "cw-100"}],
        ["part_price", {"part": "Ballast valve"}],
        ["place_order", {"part": "CW-100", "quantity": 2}],
        ["place_order", {"part": "CW-110", "quantity": 1}],
    ]
    run = door.run(member, DESK, f"A ballast valve? {script({'calls': calls}, ECHO)}")
    assert (run["status"], run["notes"]) == ("succeeded", [])
    for fact in ('"in_stock":42', '"eur":84.5', '"total_eur":169.0', "Only 0 are in stock"):
        assert fact in run["text"]
    assert "ballast-valve.md" in [cited["source"] for cited in run["citations"]]
    assert "Give prices in euros" in json.dumps(scripted.requests()[-1]["body"])
    unknown = door.run(member, DESK, script(call("part_price", part="anchor"), ECHO))
    assert "CW-300 (Mooring hook)" in unknown["text"]

    assert admin.listed("/suites", "case_count") == [6]
    admin.api("DELETE", f"/suites/{DESK}")  # as in a home that loaded it before it had a suite
    assert load().startswith(f"Added the suite {DESK}.\nTry")
    assert "nothing was changed" in load()
    started = admin.api("POST", f"/suites/{DESK}/runs", {})
    library.run_jobs()
    scores = admin.api("GET", f"/eval-runs/{started['id']}")["scores"]
    assert (scores["answer"]["scored"], scores["sources"]["mean"]) == (6, 1)

    assert admin.listed("/schedules", "enabled") == [False]
    firing = admin.api("POST", "/schedules/sample-stock-report-nightly/run")
    library.run_jobs()
    report = admin.api("GET", f"/workflow-runs/{firing['started']['id']}")
    assert (report["status"], report["result"]) == ("succeeded", "ok")
    assert [part["in_stock"] for part in report["steps"]["stock"]["result"]] == [42, 0, 310, 7]
    assert "fewer than 10" in report["steps"]["report"]["input"]


def test_loading_needs_a_model_overwrites_nothing_and_twice_changes_nothing(
    world, admin, author, library
):
    with pytest.raises(CommandError, match="needs a chat model"):
        load()
    world.model()
    world.server("http://127.0.0.1:9/mcp", "sample-parts")
    with pytest.raises(CommandError, match="Another server is named"):
        load()
    admin.api("DELETE", "/servers/sample-parts")

    world.agent("Mine.", name=DESK, by=author)
    assert "agent sample-invoice-reader" in load()
    admin.api("PATCH", "/skills/sample-quoting", {"content": "Edited."})
    before = AuditEntry.objects.count(), Job.objects.count()
    assert "nothing was changed" in load()
    assert (AuditEntry.objects.count(), Job.objects.count()) == before
    assert Agent.objects.get(name=DESK).prompt.body == "Mine."
    assert admin.listed("/suites") == admin.listed("/workflows") == []
    assert author.browser.post("/admin/welcome/sample/").status_code == 403
