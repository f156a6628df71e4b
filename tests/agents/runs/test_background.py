"""POST /api/v1/runs, and its webhook."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models.functions import Now
from django.test import Client

from agents.runs.background import working
from agents.runs.models import Run
from agents.runs.tasks import finish_own_runs, interrupt_abandoned_runs, report_ended_runs
from agents.runs.unattended import wait_for_runs
from core.jobs.attempts import attempt_next
from core.jobs.models import Job
from core.jobs.sweeping import take_back_abandoned
from core.vault.models import Secret
from core.webhooks import signature
from tests.support.receiver import SECRET
from tests.support.scripted import ECHO, call, script


def post(person, body, **headers):
    headers = {"Authorization": f"Bearer {person.token}", **headers}
    return Client().post("/api/v1/runs", body, "application/json", headers=headers)


def reported(receiver):
    return [json.loads(body) for _, body in receiver.received]


def test_a_worker_runs_it_as_it_was_accepted(world, member, scripted, run_jobs):
    agent = world.agent("The first prompt.", visibility="public")
    response = post(member, {"agent": agent, "input": "Hello"}, **{"X-Timezone": "Asia/Tokyo"})
    run = response.json()
    assert (response.status_code, run["status"], scripted.requests()) == (202, "running", [])
    assert response["Location"] == f"/api/v1/runs/{run['id']}"
    again = {"conversation": run["conversation"], "input": "And again"}
    assert "still on its last turn" in member.refused(409, "POST", "/runs", again)

    world.edit(agent, description="A later prompt.")
    interrupt_abandoned_runs()
    run_jobs()
    ended = member.api("GET", f"/runs/{run['id']}")
    assert (ended["status"], ended["text"], ended["revision"]) == ("succeeded", "ok", 1)
    sent = json.dumps(scripted.requests()[0]["body"])
    assert "The first prompt." in sent and "Asia/Tokyo" in sent

    member.api("POST", "/runs", again)
    run_jobs()
    said = member.listed(f"/conversations/{run['conversation']}/messages", "text")
    assert said == ["Hello", "ok", "And again", "ok"]
    roles = [message["role"] for message in scripted.requests()[1]["body"]["messages"]]
    assert roles == ["system", "user", "assistant", "user"]


def test_it_takes_an_openai_request(world, admin, scripted, run_jobs):
    said = [("system", "In French."), ("user", "One"), ("assistant", "Two"), ("user", "Three")]
    messages = [{"role": role, "content": content} for role, content in said]
    admin.api("POST", "/runs", {"model": world.agent(), "messages": messages, "stream": False})
    run_jobs()
    sent = json.dumps(scripted.requests()[0]["body"])
    assert all(content in sent for _, content in said)


def test_a_refusal_is_a_status_and_leaves_nothing(world, member, receiver):
    shared, private = world.agent(visibility="public"), world.agent()
    off = world.agent(visibility="public")
    world.admin.api("PATCH", f"/agents/{off}", {"enabled": False})
    for status, keys, named in [
        (404, {"agent": private}, private),
        (409, {"agent": off}, "switched off"),
        (400, {"input": " "}, "input"),
        (400, {"model": shared}, "not both"),
        (400, {"inputs": "Hello"}, "inputs"),
        (400, {"webhook": receiver.webhook}, "only an admin"),
        (400, {"webhook": {"url": "hook", "secret": SECRET}}, "webhook.url"),
        (400, {"webhook": {"url": "https://hooks.invalid", "secret": "short"}}, "webhook.secret"),
    ]:
        body = {"agent": shared, "input": "Hello", **keys}
        assert named in member.refused(status, "POST", "/runs", body)
    assert not Run.objects.exists() and not Job.objects.exists()


def test_a_key_starts_one_run_however_many_send_it_at_once(world, admin, member):
    body = {"agent": world.agent(visibility="public"), "input": "Hello"}
    body["conversation"] = admin.api("POST", "/conversations", {})["id"]
    key = {"Idempotency-Key": "order-7"}

    def start(_):
        try:
            return post(admin, body, **key)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as clients:
        answers = {(each.status_code, each["X-Run-Id"]) for each in clients.map(start, range(4))}
    assert answers == {(202, str(Run.objects.get().id))} and Job.objects.count() == 1
    assert post(admin, dict(reversed(body.items())), **key).status_code == 202
    other = post(admin, {**body, "input": "Goodbye"}, **key)
    assert (other.status_code, other.json()["error"]["code"]) == (409, "idempotency_key_reused")
    assert post(admin, body, **{"Idempotency-Key": "k" * 256}).status_code == 400
    assert post(member, {**body, "conversation": None}, **key).status_code == 202
    assert Run.objects.count() == 2


def test_the_webhook_is_signed_and_retried_and_its_secret_stays_sealed(
    world, admin, receiver, run_jobs
):
    receiver.statuses.append(503)
    body = {"agent": world.agent(), "input": "Hello", "webhook": receiver.webhook}
    run = admin.api("POST", "/runs", body)
    run_jobs()
    report_ended_runs()
    run_jobs()
    run_jobs(delayed=True)
    (first, _), (headers, content) = receiver.received
    id, moment = headers["webhook-id"], int(headers["webhook-timestamp"])
    assert first["webhook-id"] == id
    assert headers["webhook-signature"] == signature(SECRET, id, moment, content)
    event = json.loads(content)
    assert (event["type"], event["data"]["text"]) == ("run.succeeded", "ok")
    assert event["data"].items() <= admin.api("GET", f"/runs/{run['id']}").items()

    shown = json.dumps([run, admin.api("GET", "/jobs")])
    assert SECRET[6:] not in shown and receiver.url not in shown
    kept = Secret.objects.count()
    admin.api("DELETE", f"/conversations/{run['conversation']}")
    assert Secret.objects.count() == kept - 1


@pytest.mark.parametrize(
    ("how", "status"),
    [("run cancelled", "cancelled"), ("job cancelled", "cancelled"), ("switched off", "failed")],
)
def test_one_that_ends_before_it_began_is_reported_and_never_run(
    world, admin, scripted, receiver, run_jobs, how, status
):
    agent = world.agent()
    run = admin.api("POST", "/runs", {"agent": agent, "input": "Hi", "webhook": receiver.webhook})
    if how == "run cancelled":
        assert admin.api("POST", f"/runs/{run['id']}/cancel")["status"] == "cancelled"
    elif how == "job cancelled":
        admin.api("POST", f"/jobs/{Job.objects.get().id}/cancel")
    else:
        admin.api("PATCH", f"/agents/{agent}", {"enabled": False})
    run_jobs()
    report_ended_runs()
    run_jobs()
    assert [event["type"] for event in reported(receiver)] == [f"run.{status}"]
    assert scripted.requests() == []


def test_after_a_crash_it_is_interrupted_and_not_run_again(
    world, admin, scripted, receiver, run_jobs, monkeypatch
):
    def die(turn):
        raise SystemExit

    admin.api("POST", "/runs", {"agent": world.agent(), "input": "Hi", "webhook": receiver.webhook})
    with monkeypatch.context() as patched, pytest.raises(SystemExit):
        patched.setattr(working, "let_run", die)
        run_jobs()
    Job.objects.update(lease_until=Now() - timedelta(seconds=1))
    Run.objects.update(lease_expires_at=Run.objects.get().lease_expires_at - timedelta(minutes=1))
    take_back_abandoned()
    assert run_jobs() == 1
    interrupt_abandoned_runs()
    report_ended_runs()
    run_jobs()
    assert [event["type"] for event in reported(receiver)] == ["run.interrupted"]
    assert scripted.requests() == []


def test_one_that_waits_for_approval_is_reported_only_at_its_end(
    world, admin, mcp_server, receiver, run_jobs
):
    agent = world.agent(tools=[{"server": world.server(mcp_server.url), "approve": ["add"]}])
    text = script(call("add", a=2, b=3), ECHO)
    run = admin.api("POST", "/runs", {"agent": agent, "input": text, "webhook": receiver.webhook})
    run_jobs()
    report_ended_runs()
    assert not run_jobs() and admin.api("GET", f"/runs/{run['id']}")["status"] == "waiting"
    (approval,) = admin.listed("/approvals?status=pending", "id")
    admin.api("POST", f"/approvals/{approval}/approve", {})
    run_jobs()
    report_ended_runs()
    run_jobs()
    (event,) = reported(receiver)
    assert event["type"] == "run.succeeded" and "5" in event["data"]["text"]


def test_going_runs_hold_no_thread_and_are_interrupted_when_their_worker_stops(
    world, admin, mcp_server
):
    slow = {"words": 3000, "delay_ms": 20}
    agent = world.agent(tools=[{"server": world.server(mcp_server.url), "approve": ["add"]}])
    admin.api("POST", "/runs", {"agent": agent, "input": script(call("add", a=2, b=3), slow)})
    attempt_next(Job.objects.all())
    wait_for_runs()
    (approval,) = admin.listed("/approvals?status=pending", "id")
    admin.api("POST", f"/approvals/{approval}/approve", {})
    for _ in range(2):
        admin.api("POST", "/runs", {"agent": agent, "input": script(slow)})

    while attempt_next(Job.objects.all()):
        pass
    assert admin.listed("/runs", "status") == ["running"] * 3
    finish_own_runs()
    assert admin.listed("/runs", "status") == ["interrupted"] * 3
