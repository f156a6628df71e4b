from concurrent.futures import ThreadPoolExecutor

from agents.models import Agent
from agents.runs.models import Run
from core.jobs.attempts import attempt_next
from core.jobs.models import Job
from core.jobs.running import worker_stopping
from evals.models import Replay
from tests.support.console import submit, words
from tests.support.product import until
from tests.support.scripted import script


def test_a_replay_goes_on_after_its_worker_stops_until_it_is_cancelled(
    replays, world, admin, door, run_jobs
):
    agent = world.agent()
    for text in ("Hi", script({"text": "Own script"}), script({"text": "Own script"})):
        door.run(admin, agent, text)
    world.edit(agent, description=script({"wait_ms": 60_000}))
    editor = admin.browser.get(f"/admin/agents/agent/{Agent.objects.get().id}/change/")
    assert "Replay the last 3 runs" in editor.text
    page = admin.browser.post(f"/admin/evals/replay/add/?agent={agent}", {"last": 3}).url
    path, replayed = f"/replays/{Replay.objects.get().id}", Run.objects.filter(mode="replay")

    with ThreadPoolExecutor(1) as worker:
        working = worker.submit(attempt_next, Job.objects.all())
        until(lambda: admin.api("GET", path)["same"] == 2, 30)
        assert "2 of 3" in admin.browser.get(page.replace("change", "progress")).text
        worker_stopping.set()
        try:
            working.result(30)
        finally:
            worker_stopping.clear()
        assert admin.api("GET", path)["progress"] == {"done": 2, "total": 3}

        working = worker.submit(run_jobs, delayed=True)
        until(lambda: replayed.count() == 4, 30)
        ended = admin.api("POST", f"{path}/cancel")
        working.result(30)
    assert (ended["status"], ended["error"]["code"], ended["same"]) == ("failed", "cancelled", 2)
    assert replayed.count() == 4 and not replayed.filter(status="running").exists()
    assert admin.listed("/jobs", "status") == ["cancelled"]
    admin.refused(409, "POST", f"{path}/cancel")
    assert "2 same" in admin.browser.get(f"/admin/evals/replay/?agent={agent}").text


def test_a_replay_keeps_to_its_cap_and_can_be_resumed_and_deleted(
    replays, world, admin, outsider, door, run_jobs
):
    model = world.model(input_usd_per_million="0", output_usd_per_million="1000")
    reply = script({"text": "ok", "usage": {"output": 100}})  # ten cents
    agent = world.agent(reply, model=model, settings={"max_tokens": 100})
    for _ in range(3):
        door.run(admin, agent, "Hi")
    replay = replays.run(agent, last=3, max_cost_usd="0.15")
    assert (replay["error"]["code"], replay["same"]) == ("spending_cap", 2)
    assert replay["cost_usd"] == "0.20"

    path, page = f"/replays/{replay['id']}", f"/admin/evals/replay/{replay['id']}"
    outsider.refused(404, "POST", f"{path}/resume")
    outsider.refused(404, "DELETE", path)
    assert "max_cost_usd" in admin.refused(400, "POST", f"{path}/resume", {"max_cost_usd": "-1"})
    assert "Waiting for a worker" in words(submit(admin, f"{page}/resume/", max_cost_usd="1"))
    run_jobs()
    replay = admin.api("GET", path)
    assert (replay["status"], replay["same"], replay["cost_usd"]) == ("finished", 3, "0.30")
    admin.refused(409, "POST", f"{path}/resume")

    assert "The real runs stay" in words(admin.browser.get(f"{page}/delete/"))
    submit(admin, f"{page}/delete/")
    admin.api("DELETE", replays.start(agent, last=1))
    assert not (Replay.objects.exists() or Job.objects.unfinished().exists())
    world.edit(agent, model=world.model("unpriced"))
    capped = {"last": 1, "max_cost_usd": "1"}
    assert "no known price" in admin.refused(409, "POST", f"/agents/{agent}/replays", capped)


def test_a_refused_key_fails_the_replay_and_not_its_runs(replays, world, admin, door):
    agent = world.agent()
    door.run(admin, agent, "Hi")
    world.edit(agent, description=script({"status": 401}))
    replay = replays.run(agent, last=1)
    assert (replay["status"], replay["error"]["code"]) == ("failed", "provider_auth")
    assert [each["outcome"] for each in replay["results"]] == ["pending"]
