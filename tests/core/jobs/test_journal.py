import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.db.models.functions import Now
from django.utils import timezone

from core.errors import AppError, Invalid
from core.jobs import enqueue, running, tasks
from core.jobs.attempts import claim
from core.jobs.models import Job
from core.jobs.running import RunningJob, Stopped
from core.jobs.services import cancel_job, retry_job
from core.jobs.sweeping import REMINDERS
from tests.support.job_kinds import do_nothing, leave_mark, mark, marks

pytestmark = pytest.mark.django_db(transaction=True)


class Outage(AppError):
    retryable = True
    retry_after_seconds = 120


def stored(job):
    return Job.objects.get(id=job.id)


def lose_worker():
    Job.objects.filter(status="running").update(lease_until=Now() - timedelta(seconds=1))
    tasks.sweep()


def at_once(count, function):
    def call(_):
        try:
            barrier.wait()
            return function()
        finally:
            connection.close()

    barrier = threading.Barrier(count)
    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(call, range(count)))


def test_a_job_is_delivered_on_commit_and_not_at_all_on_rollback(broker):
    with transaction.atomic():
        enqueue(leave_mark, None, name="undone")
        transaction.set_rollback(True)
    with transaction.atomic():
        enqueue(leave_mark, None, name="kept")
        assert broker.llen("indexing") == 0
    assert (broker.llen("indexing"), broker.llen("default"), Job.objects.count()) == (1, 0, 1)


def test_a_job_that_is_delivered_many_times_runs_once(kind):
    runs = []
    job = enqueue(kind()(lambda job: runs.append(job.id)), None)
    at_once(4, lambda: tasks.work(job.id))
    tasks.work(job.id)
    tasks.work(job.id + 1)
    assert (runs, stored(job).status) == ([job.id], "succeeded")


def test_one_message_works_off_its_own_queue_and_no_other():
    jobs = [enqueue(leave_mark, None, name=name) for name in "abc"]
    other = enqueue(do_nothing, None)
    tasks.work(jobs[1].id)
    assert (marks(), stored(other).status) == (["a", "b", "c"], "queued")


def test_a_working_job_holds_no_connection(kind, run_jobs):
    held = []

    @kind()
    def work(job):
        held.append(connection.connection)
        job.report(1, 2)
        held.append(connection.connection)
        with job.committing():
            mark("done")
        held.append(connection.connection)

    enqueue(work, None)
    run_jobs()
    assert held == [None, None, None]


def test_an_attempt_that_lost_its_lease_can_neither_commit_nor_end_the_job(kind, run_jobs):
    @kind(on_give_up=lambda error: mark("gave-up"))
    def work(job):
        lose_worker()
        assert claim(Job.objects.all())
        with pytest.raises(Stopped), job.committing():
            mark("stale")
        with pytest.raises(Stopped):
            job.report(1, 1)
        raise Invalid("Too late.")

    job = enqueue(work, None)
    run_jobs()
    assert (marks(), stored(job).status, stored(job).attempts) == ([], "running", 2)


def test_a_retry_does_not_revive_the_cancelled_attempt(admin):
    job = enqueue(do_nothing, None)
    first = RunningJob(claim(Job.objects.all()))
    cancel_job(admin.caller, job)
    retry_job(admin.caller, job)
    RunningJob(claim(Job.objects.all())).report(1, 2)
    with pytest.raises(Stopped):
        first.report(2, 2)


def test_the_lease_is_renewed_during_a_silent_step(kind, run_jobs, monkeypatch):
    monkeypatch.setattr(running, "RENEW_SECONDS", 0.01)

    @kind()
    def work(job):
        Job.objects.update(lease_until=Now() - timedelta(seconds=1))
        for _ in range(1000):
            if not Job.objects.abandoned():
                return
            time.sleep(0.01)
        raise Invalid("It lapsed.")

    job = enqueue(work, None)
    run_jobs()
    assert stored(job).status == "succeeded"


def test_a_surprise_is_retried_ever_later_up_to_the_cap_and_its_text_is_not_shown(kind, run_jobs):
    @kind(max_attempts=4, on_give_up=lambda error, name: mark(name))
    def work(job, name):
        raise KeyError("a secret")

    job = enqueue(work, None, name="gave-up")
    for longest in (5, 10, 20):
        before = timezone.now()
        assert run_jobs(delayed=True) == 1
        wait = timedelta(seconds=longest)
        assert before + wait / 2 <= stored(job).not_before <= timezone.now() + wait
    assert marks() == []
    run_jobs(delayed=True)
    job = stored(job)
    assert (job.status, job.attempts, marks()) == ("failed", 4, ["gave-up"])
    assert "KeyError" in job.error["message"] and "secret" not in job.error["message"]


def test_an_app_error_is_final_unless_it_says_otherwise(kind, run_jobs):
    errors = [Outage("Busy."), Invalid("No\x00 good.")]

    @kind()
    def work(job):
        raise errors.pop(0)

    job = enqueue(work, None)
    run_jobs()
    assert stored(job).not_before >= job.created_at + timedelta(seconds=120)
    run_jobs(delayed=True)
    assert stored(job).status == "failed"
    assert stored(job).error == {"code": "invalid", "message": "No good."}


def test_a_job_that_keeps_losing_its_worker_ends_even_if_its_hook_is_broken(kind):
    job = enqueue(kind(max_attempts=2, on_give_up=lambda error: 1 / 0)(print), None)
    for status in ("queued", "failed"):
        assert claim(Job.objects.all())
        tasks.sweep()
        assert stored(job).status == "running"
        lose_worker()
        assert (stored(job).status, stored(job).error["code"]) == (status, "worker_lost")


def test_a_kind_that_is_gone_fails_by_name(run_jobs):
    job = Job.objects.create(kind="retired", queue="default", max_attempts=5)
    run_jobs()
    assert (stored(job).status, stored(job).error["code"]) == ("failed", "unknown_job")


def test_a_stopping_worker_hands_its_job_back_uncounted(kind, monkeypatch):
    stopping = threading.Event()
    for module in (running, tasks):
        monkeypatch.setattr(module, "worker_stopping", stopping)

    @kind()
    def work(job):
        tasks.hand_jobs_back()
        job.report(1, 2)

    job = enqueue(work, None)
    tasks.work(job.id)
    assert (stored(job).status, stored(job).attempts) == ("queued", 0)


def test_a_key_has_one_unfinished_job_which_starts_at_the_earliest_time_asked(run_jobs):
    later = timezone.now() + timedelta(hours=1)
    (job_id,) = set(at_once(4, lambda: enqueue(do_nothing, None, key="k", not_before=later).id))
    assert run_jobs() == 0
    assert enqueue(do_nothing, None, key="k").id == job_id
    assert run_jobs() == 1
    assert enqueue(do_nothing, None, key="k").id != job_id


def test_a_key_that_is_enqueued_while_it_runs_runs_once_more(kind, run_jobs):
    requests = [2, 0]

    @kind()
    def work(job):
        for _ in range(requests.pop(0)):
            enqueue(work, None, key="k")

    enqueue(work, None, key="k")
    assert (run_jobs(), Job.objects.get().status) == (2, "succeeded")


def test_a_job_acts_as_its_owner_is_now(kind, author, run_jobs):
    roles = []
    work = kind()(lambda job: roles.append(job.caller.role))
    enqueue(work, author.caller)
    author.user.role = "member"
    author.user.save()
    run_jobs()
    job = enqueue(work, author.caller)
    author.user.is_active = False
    author.user.save()
    run_jobs()
    assert (roles, stored(job).error["code"]) == (["member"], "forbidden")


def test_the_sweep_sends_a_few_reminders_however_many_jobs_wait(broker):
    waiting = {"kind": "test_mark", "queue": "indexing", "max_attempts": 5}
    Job.objects.bulk_create(Job(**waiting) for _ in range(2000))
    enqueue(do_nothing, None, not_before=timezone.now() + timedelta(hours=1))
    broker.delete("default")
    for _ in range(3):
        tasks.sweep()
    assert (broker.llen("indexing"), broker.llen("default")) == (REMINDERS, 0)


def test_old_finished_jobs_are_forgotten_and_failures_later():
    for status in ("queued", "succeeded", "failed"):
        for days in (1, 8, 31):
            then = timezone.now() - timedelta(days=days)
            finished = None if status == "queued" else then
            Job.objects.create(
                kind=f"{status} {days}", status=status, max_attempts=1, finished_at=finished
            )
    tasks.prune()
    kept = Job.objects.exclude(status="queued").values_list("kind", flat=True)
    assert set(kept) == {"succeeded 1", "failed 1", "failed 8"}
    assert Job.objects.unfinished().count() == 3
