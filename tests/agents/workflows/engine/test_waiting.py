from datetime import UTC, datetime, timedelta

import pytest
from django.db.models import F

from agents.workflows.engine.queueing import wake
from agents.workflows.engine.starting import MAX_DEPTH, start_run
from agents.workflows.kinds import Wait
from agents.workflows.models import Attempt
from agents.workflows.steps.wait import end_of_wait
from agents.workflows.tasks import sweep_attempts
from core.errors import Conflict, Invalid
from core.jobs.models import Job

NOON = datetime(2030, 1, 31, 12, tzinfo=UTC)


def wait_once(before):
    def run(step):
        if step.started:
            return "woken"
        before(step)
        return Wait()

    return run


@pytest.mark.parametrize(
    ("wait", "seconds"),
    [
        *((90, 90), (0.5, 0.5), (" 90 ", 90), ("90s", 90), ("1h30m", 5400), ("1.5 Hours", 5400)),
        *(("2 days 1 min", 172860), ("2030-01-31T14:01+02:00", 60), ("2020-01-01 00:00Z", 0)),
    ],
)
def test_a_wait_as_people_write_it(wait, seconds):
    assert end_of_wait(wait, NOON) == NOON + timedelta(seconds=seconds)


@pytest.mark.parametrize(
    "wait", [-1, True, None, "", "soon", "5 months", "5ms", "-5m", "2030-02-01T09:00", 10**40]
)
def test_a_wait_that_is_unclear_or_too_long_is_refused(wait):
    with pytest.raises(Invalid, match=r"^wait: "):
        end_of_wait(wait, NOON)


def test_a_wait_holds_no_worker_and_is_not_cut_short(flows):
    run = flows.start({"id": "nap", "wait": "{{run.nap}}"}, input={"nap": "1h"})
    assert flows.run_jobs() == 1
    attempt = Attempt.objects.get()
    assert Job.objects.get(status="queued").not_before == attempt.started_at + timedelta(hours=1)
    wake(attempt)
    assert (flows.run_jobs(), flows.shown(run)["status"]) == (1, "waiting")

    Attempt.objects.update(started_at=F("started_at") - timedelta(hours=1))
    shown = flows.settled(run)
    assert (shown["status"], shown["steps"]["nap"]["attempts"]) == ("succeeded", 1)


def test_a_wake_that_comes_before_the_wait_is_not_lost(flows, probe):
    probe.does["a"] = wait_once(lambda step: (step.remember(asked=1), wake(step.attempt)))
    assert flows.run({"id": "a"})["result"] == "woken"


def test_beat_wakes_what_its_kind_says_is_ready(flows, probe):
    probe.does["a"] = wait_once(lambda step: step.remember(is_ready=step.row.item))
    run = flows.run({"id": "a", "for_each": [True, False]})
    sweep_attempts()
    shown = flows.settled(run)
    assert (shown["status"], shown["steps"]["a"]["items_succeeded"]) == ("waiting", 1)


def test_the_end_of_a_run_wakes_the_step_that_began_it(flows, probe, author):
    def begin_inner(step):
        step.remember(depth=start_run(step.caller, inner, {}, parent=step.attempt).depth)

    inner, probe.does["outer"] = flows.save({"id": "inner"}), wait_once(begin_inner)
    outer = flows.run({"id": "outer"})
    assert outer["result"] == "woken"
    assert author.listed("/workflow-runs", "parent_run") == [outer["id"], None]
    assert Attempt.objects.get(step="outer").started == {"depth": 1}
    with pytest.raises(Conflict, match="deep"):
        start_run(author.caller, inner, {}, depth=MAX_DEPTH + 1)


def test_what_a_deleted_run_began_is_stopped(flows, probe):
    probe.does["a"] = wait_once(lambda step: step.remember(order=7))
    run = flows.start({"id": "a"})
    flows.run_jobs()
    run.workflow.delete()
    sweep_attempts()
    assert (probe.abandoned, Attempt.objects.get().status) == ([{"order": 7}], "cancelled")
