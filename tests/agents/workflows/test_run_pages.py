from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.runs.models import Run
from core.accounts.models import AuditEntry
from tests.support.console import submit, words
from tests.support.scripted import script

RUNS = "/admin/workflows/workflowrun"


def test_a_run_shows_its_steps_and_is_cancelled_and_retried(studio, world, admin):
    model = world.model(input_usd_per_million=1000, output_usd_per_million=0)
    agent = world.agent(script({"text": "<i>Soon</i>", "usage": {"input": 20}}), model=model)
    run = studio.run(
        {"id": "ask", "agent": agent, "input": "When is {{run.part}} due?"},
        {"id": "ok", "needs": "ask", "approval": "Tell them?"},
        part="A-114",
    )
    response, agent_run = admin.browser.get(f"{RUNS}/{run['id']}/change/"), Run.objects.get()
    for said in ("When is A-114 due?", "<i>Soon</i>", "$0.02", "“Tell them?” waits for admin"):
        assert said in words(response)
    assert f"/admin/runs/run/{agent_run.id}/change/" in response.content.decode()
    back = admin.browser.get(f"/admin/runs/run/{agent_run.id}/change/").content.decode()
    assert f"{run['id']}/change/#step-ask" in back
    assert "$0.02" in words(admin.browser.get(f"{RUNS}/?workflow={run['workflow']}"))
    assert "Cancelled by admin" in words(submit(admin, f"{RUNS}/{run['id']}/cancel/"))
    assert "Cancel the run" in words(submit(admin, f"{RUNS}/{run['id']}/retry/"))


def test_items_are_filtered_and_more_of_them_take_no_more_queries(studio, admin):
    name = studio.save({"id": "each", "for_each": "{{run.waits}}", "wait": "{{item}}"})
    queries = []
    for waits in ([0, "soon"], [0, 0, 0, 0, "soon"]):
        run = studio.settled(studio.start(name, waits=waits))
        items = f"{RUNS}/{run['id']}/items/?step=each"
        admin.browser.get(items)
        with CaptureQueriesContext(connection) as made:
            assert "each[0]" in words(admin.browser.get(items))
        queries.append(len(made))
    failed = words(admin.browser.get(f"{items}&status=failed"))
    assert queries[0] == queries[1] and "each[4]" in failed and "each[0]" not in failed
    assert "1 of 5 failed" in words(admin.browser.get(f"{RUNS}/{run['id']}/change/"))


def test_only_its_readers_see_it_and_following_it_is_one_reading(studio, author, admin, outsider):
    writer = studio.of(author)
    page = f"{RUNS}/{writer.run({'id': 'a', 'wait': 0})['id']}"
    for view in ("change/", "items/?step=a"):
        assert outsider.browser.get(f"{page}/{view}").status_code == 404
        assert admin.browser.get(f"{page}/{view}").status_code == 200
    assert [each.actor for each in AuditEntry.objects.filter(action="read")] == ["admin"]
