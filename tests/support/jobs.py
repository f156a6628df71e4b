"""Jobs without a worker."""

import pytest
from django.db.models.functions import Now

from agents.runs.unattended import wait_for_runs
from core.jobs.attempts import attempt_next
from core.jobs.models import Job


@pytest.fixture
def run_jobs(transactional_db):
    """Works off every due job in this thread, and returns the number of attempts.

    With `delayed=True`, jobs that are waiting for a later time, as after a failure, go now too.
    """

    def run(*, delayed=False):
        if delayed:
            Job.objects.filter(status="queued").update(not_before=Now())
        attempts = 0
        while attempt_next(Job.objects.all()):
            wait_for_runs()
            attempts += 1
        return attempts

    return run
