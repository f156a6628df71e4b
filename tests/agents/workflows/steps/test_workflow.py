from agents.workflows.models import Attempt, WorkflowRun
from tests.support.scripted import script

PAUSE = {"id": "a", "wait": 0}


def test_a_retry_goes_on_with_the_same_child_and_counts_its_usage_once(studio, world, scripted):
    agent = world.agent(script({"text": "Done.", "usage": {"input": 7, "output": 3}}))
    child = studio.save(
        {"id": "draft", "agent": agent, "input": "Draft {{run.part}}"},
        {"id": "ok", "needs": "draft", "approval": "Send it?"},
        output={"said": "{{steps.draft.result}}"},
    )
    run = studio.run({"id": "sub", "workflow": child, "input": {"part": "A"}})
    assert run["status"] == "waiting"
    studio.decide("deny")
    assert "admin denied it" in studio.settled(run)["error"]["message"]
    studio.order("cancel", studio.order("retry", run))
    assert WorkflowRun.objects.get(workflow__name=child).status == "cancelled"
    studio.order("retry", run)
    studio.decide("approve")
    assert studio.settled(run)["result"] == {"said": "Done."} and len(scripted.requests()) == 1
    assert [each.input_tokens for each in Attempt.objects.filter(step="sub")] == [7, 0, 0]


def test_cycles_depth_and_hidden_workflows_are_refused(studio, author):
    def starting(name):
        return {"id": "a", "workflow": name}

    chain = [studio.save(PAUSE)]
    for _ in range(5):
        chain.append(studio.save(starting(chain[-1])))
    assert "5 deep" in studio.refusal(starting(chain[-1]))
    assert "cycle" in studio.refusal(starting(chain[2]), name=chain[0])
    assert "cycle" in studio.refusal(starting("refused"))
    assert "There is no workflow" in studio.of(author).refusal(starting(chain[0]))


def test_a_cycle_through_an_older_version_is_refused_as_it_runs(studio):
    inner = studio.save(PAUSE)
    outer = studio.save({"id": "a", "workflow": inner})
    run = studio.start(outer)
    studio.save(PAUSE, name=outer)
    studio.save({"id": "a", "workflow": outer}, name=inner)
    assert "cycle" in studio.settled(run)["error"]["message"]
