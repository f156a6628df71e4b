import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from agents.runs.models import Run
from core.jobs.attempts import attempt_next
from core.jobs.models import Job
from core.jobs.running import worker_stopping
from evals.models import EvalRun, Trial
from evals.running import lanes
from tests.support.product import until
from tests.support.scripted import ECHO, call, script

PRICES = {"input_usd_per_million": "0", "output_usd_per_million": "1000"}


def cases(count):
    return [(f"Question {number}", {"answer": "ok"}) for number in range(count)]


def test_a_cap_is_passed_by_one_reply_at_most_and_can_be_raised(evals, world, admin):
    reply = {"text": "ok", "wait_ms": 20, "usage": {"output": 100}}  # ten cents
    agent = world.agent(script(reply), model=world.model(**PRICES), settings={"max_tokens": 100})
    path = evals.start(evals.suite(agent, *cases(10), max_cost_usd="0.35"))
    run = evals.ended(path)
    assert (run["status"], run["error"]["code"]) == ("failed", "spending_cap")
    assert (run["cost_usd"], run["progress"]["done"]) == ("0.40", 4)
    assert run["scores"]["answer"] == {"mean": 1, "stderr": 0, "scored": 4, "unscored": 0}

    admin.api("POST", f"{path}/resume", {"max_cost_usd": "5"})
    run = evals.ended(path)
    assert (run["status"], run["error"], run["cost_usd"]) == ("finished", None, "1.00")
    assert len(world.scripted.requests()) == 10
    admin.refused(409, "POST", f"{path}/resume")

    unpriced = world.agent()
    refused = evals.suite(agent, *cases(1), judge=unpriced, max_cost_usd=1)
    assert "no known price" in admin.refused(409, "POST", f"/suites/{refused}/runs", {})
    world.edit(
        agent, description=script(call(unpriced, question="Go"), ECHO), sub_agents=[unpriced]
    )
    run = evals.run(evals.suite(agent, *cases(1)), max_cost_usd="1")
    assert (run["error"]["code"], run["progress"]["done"]) == ("unknown_price", 0)


def test_a_rate_limit_slows_the_run_and_counts_against_no_clock(evals, world, admin):
    busy = {"status": 429, "headers": {"retry-after-ms": "300"}, "times": 4, "text": "ok"}
    child = world.agent(script(busy))
    asking = script(call(child, question="Go"), ECHO)
    run = evals.run(
        evals.suite(world.agent(asking, sub_agents=[child], limits={"seconds": 1}), *cases(1))
    )
    assert (run["scores"]["answer"]["mean"], run["notes"]) == (1, [])
    assert sum("refused" in request for request in world.scripted.requests()) == 4

    model = world.model()
    admin.api("PATCH", f"/providers/{model.split(':')[0]}", {"eval_requests_per_minute": 300})
    paced = world.agent(model=model)
    assert evals.run(evals.suite(paced, *cases(4)))["scores"]["answer"]["mean"] == 1
    times = [each.started_at for each in Run.objects.filter(agent_name=paced)]
    times += [each.finished_at for each in Run.objects.filter(agent_name=paced)]
    assert (max(times) - min(times)).total_seconds() >= 3 * 0.2


@pytest.mark.parametrize(
    ("refusal", "code"),
    [
        ({"status": 401}, "provider_auth"),
        ({"status": 429, "code": "insufficient_quota"}, "insufficient_quota"),
        ({"status": 429, "headers": {"retry-after": "3600"}}, "rate_limited"),
    ],
)
def test_what_is_no_fault_of_the_agent_is_no_score(evals, world, refusal, code):
    child = world.agent(script(refusal))
    lead = world.agent(script(call(child, question="Go"), ECHO), sub_agents=[child])
    run = evals.run(evals.suite(lead, *cases(20), concurrency=2))
    assert (run["status"], run["error"]["code"]) == ("failed", code)
    assert run["scores"]["answer"]["mean"] is None and len(world.scripted.requests()) <= 6


def test_cancelling_stops_the_calls_and_keeps_what_had_finished(evals, world, admin, run_jobs):
    slow = (script({"wait_ms": 60_000}), {})
    path = evals.start(evals.suite(world.agent(), slow, *cases(2), concurrency=2))
    with ThreadPoolExecutor(1) as worker:
        working = worker.submit(run_jobs)
        until(lambda: Trial.objects.count() == 2, 30)
        going = admin.api("GET", path)
        assert (going["status"], going["progress"]) == ("running", {"done": 2, "total": 3})
        run = admin.api("POST", f"{path}/cancel")
        working.result(30)
    assert (run["status"], run["error"]["code"]) == ("failed", "cancelled")
    assert run["scores"]["answer"]["scored"] == 2
    assert sorted(Run.objects.values_list("status", flat=True)) == ["cancelled", *["succeeded"] * 2]
    assert admin.listed("/jobs", "status") == ["cancelled"]
    admin.refused(409, "POST", f"{path}/cancel")


def test_live_tools_are_not_called_again_until_someone_resumes(evals, world, admin, mcp_server):
    steps = script(call("remember", fact="once"), {"text": "ok", "wait_ms": 1500})
    agent = world.agent(steps, tools=[{"server": world.server(mcp_server.url)}])
    path = evals.start(evals.suite(agent, *cases(1), live_tools=["remember"]))
    with ThreadPoolExecutor(1) as worker:
        working = worker.submit(attempt_next, Job.objects.all())
        until(lambda: mcp_server.calls, 30)
        worker_stopping.set()
        try:
            working.result(30)
        finally:
            worker_stopping.clear()
    evals.run_jobs(delayed=True)
    run = admin.api("GET", path)
    assert (run["status"], run["error"]["code"]) == ("failed", "interrupted")
    assert "remember" in run["error"]["message"] and len(mcp_server.calls) == 1

    admin.api("POST", f"{path}/resume")
    assert (evals.ended(path)["status"], len(mcp_server.calls)) == ("finished", 2)


def test_a_worker_with_enough_evals_leaves_the_next_in_the_queue(evals, world, monkeypatch):
    monkeypatch.setattr(lanes, "_seats", threading.Semaphore(0))
    assert evals.run(evals.suite(world.agent(), *cases(1)))["status"] == "queued"
    lanes._seats.release()
    evals.run_jobs(delayed=True)
    assert EvalRun.objects.get().status == "finished"
