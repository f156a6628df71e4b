from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from core.accounts.models import AuditEntry, User
from core.jobs.models import Job
from core.jobs.schedules.models import Firing, Schedule
from core.jobs.schedules.services import save_schedule
from core.jobs.schedules.ticking import tick
from evals.models import EvalRun, Suite
from tests.support.console import errors_of, submit, words
from tests.support.schedules import come_due, firings, suite_of

PATH = "/schedules/nightly"
ROW = {"name": "nightly", "cron": "0 2 * * *", "timezone": "Europe/Berlin", "suite": "desk"}


@pytest.fixture
def suite(world, author):
    return suite_of(author, world.agent(by=author, organization="meridian"), greeting="ok")


@pytest.fixture
def schedule(author, suite):
    author.api("POST", "/schedules", ROW | {"organization": "meridian"})
    return Schedule.objects.get()


def tick_apart(now):
    tick(now)
    connection.close()


def test_each_time_fires_once_whatever_is_edited_missed_or_still_going(author, schedule, run_jobs):
    overdue = schedule.next_at - timedelta(days=3)
    Schedule.objects.update(next_at=overdue)
    author.api("PUT", PATH, author.api("GET", PATH) | {"input": {"repeats": 2}})
    stale = Schedule.objects.get()
    with ThreadPoolExecutor(4) as beats:
        list(beats.map(tick_apart, [timezone.now()] * 4))
    save_schedule(author.caller, stale)
    assert Schedule.objects.get().next_at == schedule.next_at
    assert Job.objects.filter(kind="fire_schedule").count() == 1

    assert "still going" in author.refused(409, "POST", f"{PATH}/run")
    come_due()
    run_jobs()
    tick(timezone.now())
    skipped, late = firings(author)
    eval_run = EvalRun.objects.get()
    assert (skipped["status"], late["status"]) == ("skipped", "succeeded")
    assert late["started"] == {"kind": "eval_run", "id": str(eval_run.id)}
    assert "missed" in late["note"] and eval_run.repeats == 2
    assert author.listed("/notices", "type") == ["schedule.skipped"]
    assert AuditEntry.objects.filter(kind="schedule").count() == 2

    assert author.api("PATCH", PATH, {"enabled": False})["next_times"] == []
    tick(timezone.now() + timedelta(days=9))
    assert len(author.api("PATCH", PATH, {"enabled": True})["next_times"]) == 5
    assert len(firings(author)) == 2

    Schedule.objects.update(cron="7 7 * * *", timezone="UTC")
    tick(timezone.now())
    assert f"{Schedule.objects.get().next_at:%H:%M}" == "07:07"
    Schedule.objects.update(cron="soon")
    tick(timezone.now())
    assert not author.api("GET", PATH)["enabled"]
    assert author.listed("/notices", "type")[0] == "schedule.disabled"

    with connection.cursor() as cursor:
        EvalRun.objects.all().delete()
        cursor.execute("DELETE FROM evals_case; DELETE FROM evals_suite")
    assert not Schedule.objects.exists() and not Firing.objects.exists()


def test_nobody_borrows_the_owners_rights(admin, author, teammate, outsider, schedule, run_jobs):
    outsider.refused(404, "POST", f"{PATH}/run")
    assert "suite: There is none" in outsider.refused(400, "POST", "/schedules", ROW)
    teammate.refused(403, "PATCH", PATH, {"owner": "admin"})
    assert "may not run" in admin.refused(400, "PATCH", PATH, {"owner": "outsider"})
    assert admin.api("PATCH", PATH, {"cron": "0 3 * * *"})["owner"] == "author"
    assert teammate.api("PUT", PATH, teammate.api("GET", PATH))["owner"] == "author"
    assert teammate.api("POST", f"{PATH}/run")["ran_as"] == "teammate"
    run_jobs()

    come_due()  # and before a worker starts it:
    assert teammate.api("PATCH", PATH, {"input": {"repeats": 2}})["owner"] == "teammate"
    run_jobs()
    assert {run.started_by.username for run in EvalRun.objects.all()} == {"teammate"}
    assert author.listed("/notices", "title") == ["The schedule nightly now runs as teammate"]

    teammate.user.organizations.clear()
    for _ in range(2):
        come_due()
        run_jobs()
    assert [each["error"]["code"] for each in firings(author)[:2]] == ["forbidden"] * 2
    assert teammate.listed("/notices", "type") == ["schedule.failed"]

    User.objects.filter(id=teammate.user.id).update(is_active=False)
    come_due()
    run_jobs()
    assert admin.listed("/notices", "type") == ["schedule.disabled"]
    assert author.api("PATCH", PATH, {"enabled": True})["owner"] == "author"
    assert EvalRun.objects.count() == 2


def test_both_doors_name_what_is_wrong(author, member, suite):
    member.refused(403, "POST", "/schedules", ROW)
    faults = {"cron": "2am", "timezone": "Mars", "suite": None, "input": {"repeat": 2}, "at": 1}
    for key, value in faults.items():
        assert key in author.refused(400, "POST", "/schedules", ROW | {key: value})

    add = "/admin/schedules/schedule/add/"
    form = {"name": "nightly", "subject": f"suite:{suite.id}", "timezone": "Asia/Tokyo"}
    refused = submit(author, add, **form, rhythm="cron", cron="0 25 * * *")
    assert "Bad hour" in errors_of(refused)["cron"][0]
    saved = submit(author, add, **form, rhythm="weekly", weekday="0", at="02:30", enabled="on")
    assert "At 02:30 on Sunday (Asia/Tokyo), as author" in words(saved)
    shown = author.api("GET", PATH)
    assert (shown["cron"], shown["suite"]) == ("30 2 * * 0", "desk")
    assert all(time.endswith("T17:30:00Z") for time in shown["next_times"])
    author.refused(409, "POST", "/schedules", ROW)

    suite.cases.all().delete()
    assert "has no cases" in words(submit(author, saved.redirect_chain[-1][0][:-7] + "run/"))
    assert firings(author) == [] and not EvalRun.objects.exists()
    author.api("DELETE", PATH)
    assert Suite.objects.exists()
