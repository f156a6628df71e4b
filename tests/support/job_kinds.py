"""Kinds of job for the journal's tests. Each leaves organizations behind as its work."""

import os
import signal
import time
from pathlib import Path

from core.accounts.models import Organization
from core.jobs import job_kind


def mark(name):
    Organization.objects.create(name=name)


def marks():
    return sorted(Organization.objects.values_list("name", flat=True))


@job_kind("test_wait", queue="indexing")
def wait_for_file(job, *, name, file):
    while not Path(file).exists():
        job.report(1, 2, "Waiting")
        time.sleep(0.05)
    with job.committing():
        mark(name)


@job_kind("test_mark", queue="indexing")
def leave_mark(job, *, name):
    with job.committing():
        mark(name)


@job_kind("test_elsewhere")
def do_nothing(job):
    pass


@job_kind("test_kill", queue="indexing", max_attempts=2, on_give_up=lambda error: mark(error.code))
def kill_own_worker(job):
    os.kill(os.getpid(), signal.SIGKILL)
