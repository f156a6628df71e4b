"""The workers that `bin/up` starts, and beat in one of them or alone, on the tests' database."""

import os
import signal
import sys
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import psutil
import pytest
from django.db import connection
from django.db.models.functions import Now

from agentconsole.doctor.processes import check_workers
from agentconsole.up.application import application_services
from agentconsole.up.service import stop_together
from agentconsole.up.standby import is_standing_by
from core.jobs import enqueue
from core.jobs.broker import queues_served
from core.jobs.models import Job
from tests.support.job_kinds import do_nothing, kill_own_worker, leave_mark, marks, wait_for_file
from tests.support.product import until

pytestmark = pytest.mark.full

WITH_TEST_KINDS = ("--app=agentconsole.celery", "--app=tests.support.job_worker")


@pytest.fixture
def services(broker, session_home):
    """By name, and not yet started."""
    by_name = {service.name: service for service in application_services(session_home, 0)[1:]}
    celery = [sys.executable, "-m", "celery", "--app=agentconsole.celery"]
    by_name["beat"] = replace(by_name["worker"], name="beat", command=[*celery, "beat"])
    database = connection.settings_dict["NAME"]
    for service in by_name.values():
        service.options["env"] |= {
            "DATABASE_URL": f"postgres://agentconsole@/{session_home.sockets_folder}/{database}",
            "PYTHONPATH": str(Path(__file__).parents[3]),
        }
        service.command = [word.replace(*WITH_TEST_KINDS) for word in service.command]
    yield by_name
    stop_together(list(by_name.values()))


def wait_for(job, **state):
    return until(lambda: Job.objects.filter(id=job.id, **state).first())


def test_a_job_whose_worker_is_killed_resumes_and_commits_once(services, tmp_path):
    job = enqueue(wait_for_file, None, name="once", file=str(tmp_path / "go"))
    services["beat"].start()
    with services["indexer"].running() as pid:
        wait_for(job, message="Waiting")
        os.kill(pid, signal.SIGKILL)
    (tmp_path / "go").touch()
    services["indexer"].start()
    assert (wait_for(job, status="succeeded").attempts, marks()) == (2, ["once"])


def test_the_indexer_stands_by_until_its_first_job_though_redis_restarts(services, redis_server):
    until(lambda: not is_standing_by("indexing"))  # an earlier test's sign takes seconds to expire
    with services["indexer"].running() as pid:
        until(lambda: is_standing_by("indexing"))
        redis_server.stop()
        redis_server.start()
        redis_server.wait_until_ready()
        until(lambda: is_standing_by("indexing"))
        assert queues_served() == set()
        assert "--queues=default " in check_workers().mend + " "

        wait_for(enqueue(leave_mark, None, name="first"), status="succeeded")
        assert queues_served() == {"indexing"}
        assert "agentconsole.up.standby" not in psutil.Process(pid).cmdline()


def test_a_job_that_kills_its_worker_ends(services):
    job = enqueue(kill_own_worker, None)
    services["worker"].start()
    for status in ("queued", "failed"):
        services["indexer"].start()
        until(services["indexer"].has_exited)
        Job.objects.update(lease_until=Now() - timedelta(seconds=1))
        wait_for(job, status=status)
    assert marks() == ["worker_lost"]


def test_busy_indexing_holds_nothing_up_and_a_flush_or_a_stop_loses_nothing(
    services, broker, tmp_path
):
    services["worker"].start()
    services["indexer"].start()
    slow = [enqueue(wait_for_file, None, name=name, file=str(tmp_path / "go")) for name in "ab"]
    for job in slow:
        wait_for(job, message="Waiting")
    for number in range(30):
        enqueue(leave_mark, None, name=f"waiting{number}")
    broker.flushall()
    wait_for(enqueue(do_nothing, None), status="succeeded")

    services["indexer"].stop()
    assert set(Job.objects.unfinished().values_list("status", "attempts")) == {("queued", 0)}
    broker.flushall()
    (tmp_path / "go").touch()
    services["indexer"].start()
    until(lambda: len(marks()) == 32)


def test_a_job_that_is_added_while_redis_is_down_runs_when_it_is_back(services, redis_server):
    services["worker"].start()
    services["indexer"].start()
    wait_for(enqueue(leave_mark, None, name="before"), status="succeeded")
    redis_server.stop()
    try:
        job = enqueue(leave_mark, None, name="meanwhile")
    finally:
        redis_server.start()
        redis_server.wait_until_ready()
    wait_for(job, status="succeeded")


def test_a_worker_that_starts_while_redis_is_down_does_the_chores(services, redis_server):
    job = enqueue(leave_mark, None, name="abandoned")
    lapsed = Now() - timedelta(seconds=1)
    Job.objects.update(status="running", attempts=1, lease=uuid4(), lease_until=lapsed)
    redis_server.stop()
    try:
        services["worker"].start()
        wait_for(job, status="queued")
    finally:
        redis_server.start()
        redis_server.wait_until_ready()
