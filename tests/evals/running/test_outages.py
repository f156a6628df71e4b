import pytest
from django.db.models.functions import Now

from agents.runs.models import Run
from agents.runs.retrieval import shelf
from agents.spending import reserving
from core.jobs.models import Job
from evals.models import Trial
from tests.support.outages import losing_connection
from tests.support.scripted import ECHO, call, script


@pytest.mark.parametrize("delegates", [False, True])
def test_a_trial_that_an_outage_cut_short_is_run_again_and_not_scored(
    evals, world, admin, run_jobs, monkeypatch, delegates
):
    model = world.model(input_usd_per_million="1", output_usd_per_million="1")
    agent = world.agent(model=model)
    admin.api("POST", "/budgets", {"agent": agent, "limit_usd": "1", "period": "month"})
    if delegates:
        agent = world.agent(script(call(agent, question="Go"), ECHO), sub_agents=[agent])
    monkeypatch.setattr(reserving, "reserve", losing_connection(reserving.reserve))
    path = evals.start(evals.suite(agent, ("Question", {"answer": "ok"})))
    run_jobs()
    assert Run.objects.filter(status="interrupted").count() == 1 and not Trial.objects.exists()
    Job.objects.update(not_before=Now())
    assert evals.ended(path)["scores"]["answer"]["mean"] == 1


@pytest.mark.parametrize("delegates", [False, pytest.param(True, marks=pytest.mark.full)])
def test_nor_is_one_whose_tool_met_an_outage(evals, world, run_jobs, monkeypatch, delegates):
    searching = script(call("search", query="leave"), {"text": "ok"})
    agent = world.agent(searching, scopes=["/hr"], retrieval={"mode": "tool"})
    if delegates:
        agent = world.agent(script(call(agent, question="Go"), ECHO), sub_agents=[agent])
    monkeypatch.setattr(shelf, "passages_around", losing_connection(shelf.passages_around))
    path = evals.start(evals.suite(agent, ("Question", {"answer": "ok"})))
    run_jobs()
    assert Run.objects.exists() and not Trial.objects.exists()
    Job.objects.update(not_before=Now())
    assert evals.ended(path)["scores"]["answer"]["mean"] == 1
