from datetime import timedelta
from decimal import Decimal

from django.core.files.storage import default_storage
from django.db import transaction
from django.test import Client
from django.utils import timezone

from agents.workflows.engine import results
from agents.workflows.engine.control import cancel_run
from agents.workflows.kinds import Passing, StepFailed, Wait
from agents.workflows.models import WorkflowRun
from agents.workflows.tasks import prune_old_runs
from core.accounts.models import AuditEntry
from core.artifacts.models import Artifact
from core.artifacts.store import keep
from core.jobs.models import Job
from providers.calls import Usage

LARGE = "é" * 33_000


def test_one_key_starts_one_run(flows, author):
    def start(input):
        headers = {"Authorization": f"Bearer {author.token}", "Idempotency-Key": "order-7"}
        path = "/api/v1/workflows/once/runs"
        return Client().post(path, {"input": input}, "application/json", headers=headers)

    flows.save({"id": "a"}, name="once")
    first, again = start({"a": 1, "b": 2}), start({"b": 2, "a": 1})
    assert (first.status_code, first["Location"]) == (202, again["Location"])
    assert start({"a": 2}).json()["error"]["code"] == "idempotency_key_reused"
    assert author.listed("/workflows/once/runs", "id") == [first.json()["id"]]
    assert "inptu" in author.refused(400, "POST", "/workflows/once/runs", {"inptu": {}})


def test_a_run_and_its_artifacts_are_seen_by_the_same_people(flows, member, teammate, outsider):
    flows.save({"id": "a", "input": "{{run}}"}, name="shared", organization="meridian")
    theirs, own = (
        flows.settled(person.api("POST", "/workflows/shared/runs", {"input": LARGE + mark}))
        for person, mark in [(teammate, "1"), (member, "2")]
    )
    assert member.listed("/workflow-runs", "id") == [own["id"]]
    assert member.listed("/workflow-attempts", "run") == [own["id"]]
    assert member.api("GET", own["artifact"]["url"].removeprefix("/api/v1")) == LARGE + "2"
    path, artifact = (
        f"/workflow-runs/{theirs['id']}",
        f"/artifacts/{theirs['artifact']['checksum']}",
    )
    member.refused(404, "GET", f"/workflow-runs/{own['id']}{artifact}")
    for route in ["", artifact, "/steps/a/items"]:
        member.refused(404, "GET", path + route)
    for route in ["/cancel", "/retry"]:
        outsider.refused(404, "POST", path + route)
    outsider.refused(404, "POST", "/workflows/shared/runs")
    assert AuditEntry.objects.filter(actor="author", kind="workflow run", subject_id=own["id"])


def test_a_large_result_is_kept_once_and_later_steps_read_it(flows, probe):
    probe.does = {"a": lambda step: {"text": LARGE}, "measure": lambda step: len(step.input)}
    shown = flows.run(
        {"id": "a"},
        {"id": "each", "for_each": [1, 2], "probe": "a"},
        {"id": "measure", "needs": ["each"], "input": "{{steps.each.result[1].text}}"},
    )
    assert (shown["result"], shown["steps"]["a"]["result"]) == (len(LARGE), None)
    assert shown["steps"]["measure"]["input"].endswith("[Cut here.]")
    assert Artifact.objects.count() == 2  # the text, and the list of two


def test_a_result_past_the_limit_fails_its_step(flows, monkeypatch):
    monkeypatch.setattr(results, "MAX_RESULT_BYTES", 10)
    shown = flows.run(
        {"id": "a", "input": "too long a text"}, {"id": "b", "for_each": [1, 2], "input": "short"}
    )
    assert [step["error"]["code"] for step in shown["steps"].values()] == ["result_too_large"] * 2


def test_a_cancel_stops_what_began_and_a_retry_goes_on_from_there(flows, probe, author):
    def ask(step):
        step.remember(order=7)
        return Wait(timezone.now() + timedelta(days=1))

    probe.does["b"] = ask
    run = flows.start({"id": "a"}, {"id": "b", "needs": ["a"]}, {"id": "c", "needs": ["b"]})
    flows.run_jobs()
    path = f"/workflow-runs/{run.id}"
    author.refused(409, "POST", f"{path}/retry")
    shown = author.api("POST", f"{path}/cancel")
    assert flows.statuses(shown) == {"a": "succeeded", "b": "cancelled", "c": "cancelled"}
    assert (shown["status"], probe.abandoned) == ("cancelled", [{"order": 7}])
    author.refused(409, "POST", f"{path}/cancel")
    flows.run_jobs()
    assert not Job.objects.unfinished()

    del probe.does["b"]
    assert flows.settled(author.api("POST", f"{path}/retry"))["status"] == "succeeded"
    assert probe.calls == ["a", "b", "b", "c"]


def test_a_step_that_ends_after_a_cancel_starts_nothing(flows, probe, author):
    probe.does["a"] = lambda step: (step.begin_effect(), cancel_run(author.caller, step.run))
    shown = flows.run({"id": "a"}, {"id": "b", "needs": ["a"]})
    assert (shown["status"], probe.calls) == ("cancelled", ["a"])
    assert "unknown" in shown["steps"]["a"]["error"]["message"]


def test_usage_outlives_a_pruned_run_and_its_artifact_does_not(flows, probe, author):
    def spend(step):
        step.record_usage(Usage(input_tokens=10, cost_usd=Decimal("0.25")))
        raise Passing("Busy.") if step.attempt.number == 1 else StepFailed("No.")

    probe.does["spends"] = spend
    old = flows.run({"id": "spends"}, {"id": "a", "input": LARGE}, {"id": "b", "input": [LARGE]})
    assert Decimal(old["usage"]["cost_usd"]) == Decimal("0.5")
    assert old["steps"]["spends"]["usage"] == old["usage"]
    WorkflowRun.objects.update(finished_at=timezone.now() - timedelta(days=91))
    recent = flows.run({"id": "a", "input": LARGE})
    unshared = Artifact.objects.get(checksum=old["steps"]["b"]["artifact"]["checksum"])

    with transaction.atomic():
        rolled_back = keep(b"Nothing points at this.")
        transaction.set_rollback(True)
    assert default_storage.exists(rolled_back.file)

    prune_old_runs()
    flows.run_jobs()
    assert author.listed("/workflow-runs", "id") == [recent["id"]]
    assert Artifact.objects.get().checksum == recent["artifact"]["checksum"]
    files = (unshared.file, rolled_back.file, Artifact.objects.get().file)
    assert list(map(default_storage.exists, files)) == [False, False, True]
    kept = author.listed(f"/workflow-attempts?run={old['id']}&step=spends", "usage")
    assert [usage["input_tokens"] for usage in kept] == [10, 10]
