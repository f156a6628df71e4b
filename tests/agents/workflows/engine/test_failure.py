import asyncio
from datetime import timedelta

import pytest
from django.utils import timezone

from agents.workflows.kinds import InDoubt, InTransaction, Passing, StepFailed, Wait
from agents.workflows.models import Attempt
from agents.workflows.tasks import sweep_attempts
from core.accounts.models import Organization
from core.jobs.models import Job
from core.jobs.running import worker_stopping


def fails(error, *, after_effect=False):
    def fail(step):
        if after_effect:
            step.begin_effect()
        raise error

    return fail


def make_overdue():
    Attempt.objects.under_way().exclude(deadline=None).update(deadline=timezone.now())


def test_only_what_may_pass_or_is_safe_is_tried_again(flows, probe):
    probe.does = {
        "final": fails(StepFailed("No.")),
        "passing": fails(Passing("Busy."), after_effect=True),
        "doubt": fails(InDoubt("Perhaps.")),
        "safe": fails(InDoubt("Perhaps.")),
        "bug": fails(KeyError("hunter2")),
        "late_bug": fails(KeyError("hunter2"), after_effect=True),
        "not_json": lambda step: {1, 2},
    }
    shown = flows.run(
        *({"id": id, "retries": 1, "safe_to_repeat": id == "safe"} for id in probe.does)
    )
    attempts = {id: step["attempts"] for id, step in shown["steps"].items()}
    assert attempts == dict.fromkeys(probe.does, 1) | {"passing": 2, "safe": 2, "bug": 2}
    assert set(flows.statuses(shown).values()) == {"failed"} and "hunter2" not in str(shown)


def test_a_retry_waits_as_long_as_it_was_asked_to_and_keeps_its_key(flows, probe):
    def busy_at_first(step):
        keys.append(step.idempotency_key)
        if len(keys) == 1:
            busy = Passing("Busy.")
            busy.retry_after_seconds = 120
            raise busy

    keys, probe.does = [], {"a": busy_at_first, "b": busy_at_first}
    run = flows.start({"id": "a"}, {"id": "b", "needs": ["a"]})
    assert flows.run_jobs() == 1
    assert Job.objects.get(status="queued").not_before > timezone.now() + timedelta(seconds=100)
    step = flows.settled(run)["steps"]["a"]
    assert (step["status"], step["attempts"], step["error"]) == ("succeeded", 2, None)
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize(
    ("after_effect", "is_safe", "calls", "code"),
    [(False, False, 2, None), (True, False, 1, "in_doubt"), (True, True, 2, None)],
)
def test_a_crash_repeats_nothing_finished_or_in_doubt(
    flows, probe, after_effect, is_safe, calls, code
):
    probe.does["b"] = fails(flows.Killed(), after_effect=after_effect)
    run = flows.start({"id": "a"}, {"id": "b", "needs": ["a"], "safe_to_repeat": is_safe})
    flows.crash()
    del probe.does["b"]
    shown = flows.settled(run)
    assert probe.calls == ["a", *["b"] * calls]
    assert (shown["error"] and shown["error"]["code"]) == code and shown["finished_at"]


def test_a_step_that_always_kills_its_worker_ends(flows, probe):
    probe.does["a"] = fails(flows.Killed())
    run = flows.start({"id": "a"})
    Job.objects.update(max_attempts=2)
    flows.crash()
    flows.crash()
    assert flows.shown(run)["error"]["code"] == "worker_lost"


def test_a_worker_that_is_stopping_begins_no_effect_but_sees_one_through(flows, probe):
    def send(step):
        step.begin_effect()
        worker_stopping.set()
        step.require_wanted()
        return "sent"

    probe.does = {"a": send, "b": send}
    run = flows.start({"id": "a"}, {"id": "b", "needs": ["a"]})
    try:
        flows.run_one_job()
        flows.run_one_job()
        assert flows.statuses(flows.shown(run)) == {"a": "succeeded", "b": "running"}
        worker_stopping.clear()
        assert flows.settled(run)["result"] == "sent"
    finally:
        worker_stopping.clear()


def test_a_timeout_is_retried_unless_an_effect_had_begun(flows, probe):
    def hang(step):
        if step.row.name == "sends":
            step.begin_effect()
        step.wait_for(asyncio.sleep(60))

    probe.does = {"reads": hang, "sends": hang}
    limits = {"reads": 0.05, "sends": 1}
    shown = flows.run(*({"id": id, "timeout_seconds": limits[id], "retries": 1} for id in limits))
    reads, sends = shown["steps"].values()
    assert (reads["attempts"], reads["error"]["code"]) == (2, "timeout")
    assert sends["attempts"] == 1 and "unknown" in sends["error"]["message"]


def test_beat_times_out_a_step_that_hangs_and_its_late_writes_are_dropped(flows, probe):
    def hang(step):
        make_overdue()
        sweep_attempts()
        return InTransaction(lambda: Organization.objects.create(name="late").name)

    probe.does["a"] = hang
    shown = flows.run({"id": "a", "retries": 0})
    assert shown["error"]["code"] == "timeout"
    assert not Organization.objects.filter(name="late").exists()


def test_only_a_stated_timeout_cuts_a_wait(flows, probe):
    probe.does = dict.fromkeys(["patient", "hasty"], lambda step: Wait())
    run = flows.run({"id": "patient"}, {"id": "hasty", "timeout_seconds": 60})
    make_overdue()
    sweep_attempts()
    shown = flows.settled(run)
    assert flows.statuses(shown) == {"patient": "waiting", "hasty": "failed"}
    assert (shown["status"], shown["steps"]["hasty"]["attempts"]) == ("waiting", 1)


@pytest.mark.parametrize("loss", ["account", "token", "organization"])
def test_a_run_stops_when_its_person_loses_access(flows, probe, member, loss):
    steps = {"id": "a"}, {"id": "b", "needs": ["a"]}
    flows.save(*steps, name="shared", organization="meridian")
    run = member.api("POST", "/workflows/shared/runs")
    flows.run_one_job()
    {
        "account": lambda: type(member.user).objects.filter(role="member").update(is_active=False),
        "token": member.user.tokens.all().delete,
        "organization": member.user.organizations.clear,
    }[loss]()
    shown = flows.settled(run)
    assert (probe.calls, shown["steps"]["b"]["attempts"]) == (["a"], 1)
    assert shown["error"]["code"] == ("token_revoked" if loss == "token" else "access_lost")


def test_cancelling_a_steps_job_fails_its_run(flows, admin):
    run = flows.start({"id": "a"})
    job = f"/jobs/{Job.objects.get().id}"
    admin.api("POST", f"{job}/cancel")
    assert flows.shown(run)["status"] == "failed"
    assert "workflow run" in admin.refused(409, "POST", f"{job}/retry")
