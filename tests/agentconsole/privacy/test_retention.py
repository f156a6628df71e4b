import os
import subprocess
import sys

import pytest

from agents.runs.models import Conversation, Run
from agents.runs.tasks import forget_old_words
from core.accounts.models import AuditEntry
from core.jobs.models import Job
from core.jobs.tasks import prune
from core.retention.models import days_ago
from tests.support.console import submit, words

DEFAULTS = {"conversation_days": None, "context_days": None, "job_days": 7, "failed_job_days": 30}


def aged(run, days):
    Conversation.objects.filter(id=run["conversation"]).update(updated_at=days_ago(days))
    Run.objects.filter(id=run["id"]).update(finished_at=days_ago(days))
    return run


def test_conversations_and_contexts_go_only_once_a_period_is_set(admin, world, door, run_jobs):
    agent = world.agent("Speak of tides.")
    old, stuck, middling, new = (aged(door.run(admin, agent, "Hi"), n) for n in (31, 31, 29, 6))
    Run.objects.filter(id=stuck["id"]).update(status="waiting", finished_at=None)
    forget_old_words()
    assert run_jobs() == 0 and admin.api("GET", "/retention") == DEFAULTS

    admin.api("PATCH", "/retention", {"conversation_days": 30, "context_days": 7})
    forget_old_words()
    run_jobs()
    admin.refused(404, "GET", f"/conversations/{old['conversation']}")
    for kept in (stuck, new):
        assert "tides" in admin.api("GET", f"/runs/{kept['id']}/context")["system"]

    route = f"/runs/{middling['id']}"
    assert "tides" not in Run.objects.get(id=middling["id"]).context_json
    assert admin.api("GET", route)["text"] == middling["text"]
    assert "retention period" in admin.refused(409, "GET", f"{route}/context")
    assert "retention period" in admin.refused(409, "POST", f"{route}/case", {})
    page = admin.browser.get(f"/admin/runs/run/{middling['id']}/change/")
    assert "has been deleted" in words(page)
    assert door.run(admin, agent, "More", middling["conversation"])["status"] == "succeeded"


def test_jobs_are_kept_for_the_periods_that_an_admin_sets(admin, member):
    for status in ("succeeded", "failed"):
        Job.objects.create(kind="any", status=status, max_attempts=1, finished_at=days_ago(10))
    submit(admin, "/privacy/", conversation_days=90, job_days=11, failed_job_days=9)
    prune()
    assert list(Job.objects.values_list("status", flat=True)) == ["succeeded"]
    assert AuditEntry.objects.get(kind="retention").actor == "admin"
    assert "deleted 90 days after its last turn" in words(member.browser.get("/privacy/"))


def test_only_admins_set_periods_and_none_is_under_a_day(admin, author):
    author.refused(403, "PATCH", "/retention", {"conversation_days": 1})
    assert author.browser.post("/privacy/", {"job_days": 1}).status_code == 403
    for periods in ({"conversation_days": 0}, {"job_days": None}, {"context_days": 10**9}):
        admin.refused(400, "PATCH", "/retention", periods)
    assert "greater than or equal to" in words(submit(admin, "/privacy/", conversation_days=0))
    assert author.api("GET", "/retention") == DEFAULTS


@pytest.mark.full
def test_the_libraries_that_would_report_are_told_not_to():
    script = (
        "import os, providers.local; from huggingface_hub import constants;"
        "print(constants.HF_HUB_DISABLE_TELEMETRY, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    bare = {"PATH": os.environ["PATH"]}
    said = subprocess.check_output([sys.executable, "-c", script], env=bare, text=True)
    assert said.split() == ["True", "1"]
