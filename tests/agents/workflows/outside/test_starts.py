import json
import time
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from agentconsole.client import waiting
from agents.workflows.engine.starting import MAX_DEPTH
from agents.workflows.models import Workflow, WorkflowRun
from core.accounts.models import User
from core.jobs.schedules.models import Schedule
from core.jobs.schedules.ticking import tick
from core.webhooks import signature
from tests.support.commands import command
from tests.support.console import secret_on, submit, words
from tests.support.schedules import come_due, firings
from tests.support.scripted import script

ANSWER = script({"text": '{"part": "M8"}'})
CHAINED = {
    "properties": {"part": {"type": "string"}},
    "chained_action": {"kind": "workflow", "target": "flow"},
}


@pytest.fixture
def flow(author):
    """It gives back its input's `part`, and fails without one."""

    output = "{{run.part ?? run.output.part}}"
    document = {"organization": "meridian", "steps": [{"id": "a", "wait": 0}], "output": output}
    author.api("PUT", "/workflows/flow", document)
    return Workflow.objects.get()


def post(body=b"{}", content_type="application/json", name="shop", **headers):
    path = f"/api/v1/webhooks/{name}/runs"
    return Client(enforce_csrf_checks=True).post(path, body, content_type, headers=headers)


def signed(secret, body, age=0):
    then = int(time.time()) - age
    proof = f"v1,b2xk {signature(secret, 'msg_1', then, body)}"
    return {"webhook-id": "msg_1", "webhook-timestamp": str(then), "webhook-signature": proof}


def test_a_schedule_runs_it_as_its_owner_and_tells_of_failure(teammate, outsider, flow, run_jobs):
    row = {"name": "nightly", "cron": "@daily", "workflow": "flow", "input": {"part": "M8"}}
    assert "workflow: There is none" in outsider.refused(400, "POST", "/schedules", row)
    teammate.api("POST", "/schedules", row)
    for given in (row["input"], {}):
        teammate.api("PATCH", "/schedules/nightly", {"input": given})
        come_due()
        run_jobs()
        tick(timezone.now() - timedelta(days=1))
    failed, worked = firings(teammate)
    run = teammate.api("GET", f"/workflow-runs/{worked['started']['id']}")
    assert (run["result"], run["user"], run["started_by"]) == ("M8", "teammate", "schedule nightly")
    assert (worked["status"], failed["status"]) == ("succeeded", "failed")
    assert teammate.listed("/notices", "type") == ["schedule.failed"]
    assert "nightly" in words(teammate.browser.get(f"/admin/workflows/workflow/{flow.id}/change/"))
    teammate.api("DELETE", "/workflows/flow")
    assert not Schedule.objects.exists()


def test_a_webhook_takes_its_own_secret_and_nothing_else(author, teammate, outsider, flow):
    row = {"name": "shop", "workflow": "flow"}
    outsider.refused(400, "POST", "/webhooks", row)
    secret = author.api("POST", "/webhooks", row)["secret"]
    assert author.api("GET", "/webhooks/shop")["secret"] is None
    teammate.refused(404, "POST", "/webhooks/shop/secret")

    body, bearer = b'{"part": "M8"}', {"Authorization": f"Bearer {secret}"}
    refused = [
        post(body),
        post(body, Authorization=f"Bearer {author.token}"),
        post(body, name="other", **bearer),
        post(b'{"part": "M9"}', **signed(secret, body)),
        post(body, **signed(secret, body, age=400)),
    ]
    assert [each.status_code for each in refused] == [401] * 5
    assert post(b"{", **bearer).status_code == 400 and not WorkflowRun.objects.exists()

    first, again = (post(body, **signed(secret, body), **{"Idempotency-Key": k}) for k in "ab")
    assert (first.status_code, first.json()) == (202, again.json())
    for written in (b"part=M8", body):
        post(written, "application/x-www-form-urlencoded", **bearer)
    started = [(run.input, run.user, run.started_by) for run in WorkflowRun.objects.all()]
    assert started == [({"part": "M8"}, author.user, "webhook shop")] * 3

    newer = {"Authorization": f"Bearer {author.api('POST', '/webhooks/shop/secret')['secret']}"}
    assert (post(**bearer).status_code, post(**newer).status_code) == (401, 202)
    author.api("PATCH", "/webhooks/shop", {"enabled": False})
    assert post(**newer).status_code == 409
    author.api("PATCH", "/webhooks/shop", {"enabled": True})
    User.objects.filter(id=author.user.id).update(is_active=False)
    assert post(**newer).status_code == 403


def test_the_console_shows_a_webhooks_secret_once(author, flow):
    added = submit(
        author, "/admin/workflows/webhook/add/", name="shop", workflow=flow.id, enabled="on"
    )
    page = added.context["reload_to"]
    assert "whsec_" not in author.browser.get(page).content.decode()
    replaced = submit(author, page.replace("change", "replace-secret"))
    statuses = [
        post(Authorization=f"Bearer {secret_on(each)}").status_code for each in (added, replaced)
    ]
    assert statuses == [401, 202]


def test_a_chained_action_starts_it_once_as_the_caller(
    world, author, member, outsider, flow, door, run_jobs
):
    theirs = world.agent(by=outsider)
    assert "no workflow “flow”" in outsider.refused(
        400, "PUT", f"/agents/{theirs}/document", CHAINED
    )
    agent = world.agent(by=author, visibility="public", **CHAINED)
    assert "chained action of 1 agent" in author.refused(409, "DELETE", "/workflows/flow")
    mine, stranger = (door.run(person, agent, ANSWER) for person in (member, outsider))
    run_jobs()
    started = member.api("GET", f"/runs/{mine['id']}/action")["result"]
    run = member.api("GET", f"/workflow-runs/{started}")
    assert (run["result"], run["user"], run["input"]["run"]) == ("M8", "member", mine["id"])
    assert outsider.api("GET", f"/runs/{stranger['id']}/action")["error"]["code"] == "not_found"

    author.api("POST", "/suites", {"name": "parts", "agent": agent})
    author.api("POST", "/suites/parts/cases", [{"input": ANSWER}])
    author.api("POST", "/suites/parts/runs", {})
    author.api("POST", f"/agents/{agent}/replays", {"runs": [mine["id"]]})
    run_jobs()
    assert author.listed("/eval-runs", "status") == ["finished"]
    assert WorkflowRun.objects.count() == 1


def test_an_agent_and_a_workflow_cannot_start_each_other_for_ever(world, author, flow, run_jobs):
    agent = world.agent(by=author, **CHAINED)
    author.api("PUT", "/workflows/flow", {"steps": [{"id": "a", "agent": agent, "input": ANSWER}]})
    author.api("POST", "/workflows/flow/runs", {})
    WorkflowRun.objects.update(depth=MAX_DEPTH - 1)
    run_jobs()
    assert sorted(WorkflowRun.objects.values_list("depth", flat=True)) == [MAX_DEPTH - 1, MAX_DEPTH]


def test_the_command_prints_the_result_and_exits_with_the_outcome(
    admin, flow, run_jobs, monkeypatch, tmp_path
):
    monkeypatch.setattr(waiting, "time", Clock(run_jobs))
    (saved := tmp_path / "input.json").write_text(json.dumps({"part": "M8"}), "utf-16")
    assert command("workflow", "run", "flow", f"--input=@{saved}").endswith('a: succeeded\n"M8"\n')
    assert "run.output" in command("workflow", "run", "flow", exits=1)
    assert "--input: This is not valid JSON" in command(
        "workflow", "run", "flow", "--input={", exits=2
    )
    once = ["workflow", "run", "flow", "--no-wait", "--idempotency-key=k"]
    assert command(*once) == command(*once) == f"{WorkflowRun.objects.first().id}\n"
    assert command("workflow", "list") == "flow\n"

    monkeypatch.setattr(waiting, "time", Clock(press_control_c))
    assert "Cancelled run" in command("workflow", "run", "flow", exits=130)
    assert WorkflowRun.objects.first().status == "cancelled"


def press_control_c():
    raise KeyboardInterrupt


class Clock:
    """Does something else in place of each sleep."""

    monotonic = staticmethod(time.monotonic)

    def __init__(self, instead):
        self.sleep = lambda seconds: instead()
