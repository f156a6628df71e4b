"""Runs in a job's thread."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from agents.runs import relay
from agents.runs.models import Run
from agents.runs.opening import TurnRequest, open_turn
from agents.runs.unattended import run_to_end
from core.jobs import enqueue, job_kind
from core.jobs.attempts import attempt_next
from core.jobs.models import Job
from core.jobs.running import worker_stopping
from providers.calls import TextDelta
from tests.support.product import until
from tests.support.scripted import script


@job_kind("test_unattended_turn")
def unattended_turn(job, agent, text):
    with job.committing():
        turn = open_turn(job.caller, TurnRequest(agent, text, unattended=True))
    run_to_end(job, turn)


@pytest.mark.parametrize(
    ("stop", "run_status", "job_status"),
    [
        ("run", "cancelled", "succeeded"),
        ("job", "cancelled", "cancelled"),
        ("worker", "interrupted", "queued"),
    ],
)
def test_it_is_relayed_and_stops_with_its_job(world, admin, settings, stop, run_status, job_status):
    settings.STOP_SECONDS = 0
    slow = script({"words": 2000, "delay_ms": 50})
    job = enqueue(unattended_turn, admin.caller, agent=world.agent(), text=slow)

    async def first_words(run):
        async for event in relay.follow(run.conversation_id, run.id):
            if isinstance(event, TextDelta):
                return event.text

    with ThreadPoolExecutor(1) as worker:
        attempt = worker.submit(attempt_next, Job.objects.all())
        until(Run.objects.exists, 30)
        run = Run.objects.get()
        assert asyncio.run(first_words(run)).startswith("w0")
        try:
            if stop == "worker":
                worker_stopping.set()
            else:
                admin.api("POST", f"/{stop}s/{(run if stop == 'run' else job).id}/cancel")
            attempt.result(30)
        finally:
            worker_stopping.clear()
    ended = admin.api("GET", f"/runs/{run.id}")
    assert (ended["status"], Job.objects.get().status) == (run_status, job_status)
    assert ended["text"].startswith("w0") and admin.listed("/conversations", "id") == []


def test_a_worker_that_is_stopping_lets_the_run_finish(world, admin, monkeypatch):
    monkeypatch.setattr("agents.runs.unattended.JOB_CHECK_SECONDS", 0.01)
    text = script({"words": 5, "delay_ms": 50})
    enqueue(unattended_turn, admin.caller, agent=world.agent(), text=text)
    worker_stopping.set()
    try:
        attempt_next(Job.objects.all())
    finally:
        worker_stopping.clear()
    assert (Run.objects.get().status, Job.objects.get().status) == ("succeeded", "succeeded")
