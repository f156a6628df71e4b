from functools import partial
from pathlib import Path

import pytest

from agents.models import Agent
from agents.workflows.models import Workflow
from tests.support.commands import command

agent = partial(command, "agent")


@pytest.fixture(autouse=True)
def repository(transactional_db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reword(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def test_workflows_and_agents_name_each_other_in_one_push_and_go_round(world):
    chained = "properties: {n: {type: integer}}\nchained_action: {kind: workflow, target: a}\n"
    Path("desk.yaml").write_text(f"description: One.\nmodel: {world.model()}\n{chained}")
    Path("a.workflow.yaml").write_text("steps:\n  - {id: inner, workflow: b}\n")
    Path("b.yaml").write_text("steps:\n  - id: ask\n    input: Hello\n    agent: dsek\n")
    assert "b.yaml:4: steps[0].agent: " in agent("push", ".", exits=2)
    reword("b.yaml", "dsek", "desk")
    assert agent("push", ".", "--dry-run").endswith("workflow b: created (dry run)\n")
    assert not Agent.objects.exists() and not Workflow.objects.exists()
    created = "desk: created\nworkflow a: created\nworkflow b: created\n"
    assert agent("push", ".", "--reason", "First") == created
    assert Workflow.objects.get(name="b").latest.reason == "First"

    reword("b.yaml", "Hello", "Goodbye")
    assert "-  input: Hello\n+  input: Goodbye\n" in agent("diff", ".", exits=1)
    assert agent("push", ".").endswith("workflow a: unchanged\nworkflow b: changed\n")
    assert agent("pull", ".").endswith("a.workflow.yaml: written\nb.yaml: written\n")
    assert (agent("diff", "."), agent("pull", "b.yaml")) == ("", "b.yaml: unchanged\n")
    assert "new/b.workflow.yaml: written" in agent("pull", "new/")
    agent("pull", "one/b.workflow.yaml")
    assert Path("one/b.workflow.yaml").read_text() == Path("b.yaml").read_text()


def test_a_push_does_not_lose_an_edit_made_elsewhere(admin):
    def edit(seconds):
        admin.api("PUT", "/workflows/flow", {"steps": [{"id": "a", "wait": seconds}]})

    edit(1)
    agent("pull", "old/")
    for was, now in [(1, 2), (2, 3)]:  # CI pushes again and again, and writes no new base
        reword("old/flow.workflow.yaml", f"wait: {was}", f"wait: {now}")
        assert agent("push", "old") == "workflow flow: changed\n"
    edit(4)
    assert "-  wait: 4\n+  wait: 3\n" in agent("push", "old", exits=1)
    agent("pull", "new/")
    reword("new/flow.workflow.yaml", "wait: 4", "wait: 5")
    agent("push", "new")
    agent("push", "old", exits=1)
    assert agent("push", "old", "--force") == "workflow flow: changed\n"
    assert Workflow.objects.get().latest.number == 6
