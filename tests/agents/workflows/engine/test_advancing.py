from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.workflows.engine import fanning
from agents.workflows.kinds import StepFailed, Wait
from core.jobs.models import Job


def test_branches_start_together_and_a_join_runs_once_after_both(flows, probe):
    run = flows.start(
        {"id": "join", "needs": ["fast", "slower"], "input": ["{{steps.slow.result}}"]},
        {"id": "fast"},
        {"id": "slow", "input": {"z": "{{run.n}}", "a": 1}},
        {"id": "slower", "needs": ["slow"]},
        input={"n": 7},
        output={"joined": "{{steps.join.result}}"},
    )
    assert Job.objects.due().count() == 2
    shown = flows.settled(run)
    assert probe.calls == ["fast", "slow", "slower", "join"]
    assert (shown["status"], shown["result"]) == ("succeeded", {"joined": [{"z": 7, "a": 1}]})
    assert list(shown["steps"]["slow"]["result"]) == ["z", "a"]
    assert shown["steps"]["slow"]["input"] == {"z": 7, "a": 1}


def test_a_join_follows_whichever_branch_was_taken(flows):
    shown = flows.run(
        {"id": "big", "if": "run.n > 5", "input": "big"},
        {"id": "small", "if": "run.n <= 5", "input": "small"},
        {"id": "after_small", "needs": ["small"]},
        {
            "id": "join",
            "needs": ["big", "small"],
            "input": "{{steps.small.result ?? steps.big.result}}",
        },
        input={"n": 7},
    )
    assert (shown["status"], shown["result"]) == ("succeeded", "big")
    assert shown["steps"]["after_small"]["skipped_because"] == "condition"


def test_a_missing_value_fails_by_name_and_only_dependents_are_skipped(flows, probe):
    shown = flows.run(
        {"id": "a", "input": "{{run.part}}"},
        {"id": "other"},
        {"id": "b", "needs": ["a", "other"]},
        {"id": "c", "needs": ["b", "other"]},
        {"id": "asks", "if": "run.size > 1"},
        {"id": "fans", "for_each": "{{run}}"},
    )
    assert flows.statuses(shown) == {
        **dict.fromkeys(["a", "asks", "fans"], "failed"),
        **{"other": "succeeded", "b": "skipped", "c": "skipped"},
    }
    assert (shown["steps"]["a"]["attempts"], probe.calls) == (1, ["other"])
    assert shown["error"]["code"] == "missing_value" and "run.part" in shown["error"]["message"]


def test_an_output_that_cannot_be_filled_fails_the_run(flows):
    shown = flows.run({"id": "a"}, output="{{steps.a.result.total}}")
    assert shown["status"] == "failed" and shown["error"]["message"].startswith("output: ")


def test_a_run_keeps_the_version_that_it_started_with(flows):
    run = flows.start({"id": "a", "input": "old"}, name="edited")
    flows.save({"id": "b", "input": "new"}, name="edited")
    shown = flows.settled(run)
    assert (shown["version"], shown["result"]) == (1, "old")


def test_a_fan_out_keeps_to_its_cap_and_to_the_order_of_its_list(flows, probe):
    def note_how_many(step):
        under_way.append(step.run.step_runs.filter(status="running", index__gte=0).count())
        return step.input

    under_way, probe.does["each"] = [], note_how_many
    shown = flows.run(
        {"id": "none", "for_each": []},
        {"id": "each", "for_each": "{{run.parts}}", "concurrency": 2, "input": "{{index}}{{item}}"},
        input={"parts": ["a", "b", "c", "d"]},
    )
    assert under_way == [2, 2, 2, 1]
    assert (shown["result"], shown["steps"]["none"]["result"]) == (["0a", "1b", "2c", "3d"], [])


def test_an_item_that_waits_keeps_its_place(flows, probe):
    probe.does["each"] = lambda step: Wait() if step.row.item else "done"
    shown = flows.run({"id": "each", "for_each": [True, False, True, True], "concurrency": 2})
    assert probe.calls == ["each[0]", "each[1]", "each[2]"]
    assert (shown["status"], flows.statuses(shown)) == ("waiting", {"each": "waiting"})


def test_a_retry_repeats_only_the_items_that_failed(flows, probe, author):
    def refuse_second(step):
        if step.row.index == 1:
            raise StepFailed("No such part.")
        return step.input

    probe.does["each"] = refuse_second
    shown = flows.run({"id": "each", "for_each": [1, 2, 3], "input": "{{item}}"})
    assert "1 of 3 items failed. The first was each[1]: No such part." in shown["error"]["message"]
    path = f"/workflow-runs/{shown['id']}"
    statuses = author.listed(f"{path}/steps/each/items", "status")
    assert statuses == ["succeeded", "failed", "succeeded"]

    del probe.does["each"]
    assert flows.settled(author.api("POST", f"{path}/retry"))["result"] == [1, 2, 3]
    assert probe.calls[3:] == ["each[1]"]


def test_an_item_costs_the_same_statements_in_a_longer_list(flows):
    def statements(items):
        run = flows.start({"id": "each", "for_each": "{{run}}", "input": "{{item}}"}, input=items)
        with CaptureQueriesContext(connection) as seen:
            flows.run_one_job()
        run.workflow.delete()
        Job.objects.all().delete()
        return len(seen)

    assert statements(list(range(6))) == statements(list(range(300))) > 0


def test_too_long_a_list_is_refused_before_any_item_runs(flows, probe, monkeypatch):
    monkeypatch.setattr(fanning, "MAX_ITEMS", 2)
    shown = flows.run({"id": "each", "for_each": [1, 2, 3]})
    assert (shown["error"]["code"], probe.calls) == ("too_many_items", [])
