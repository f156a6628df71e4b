from functools import partial
from pathlib import Path

import pytest

from agentconsole.agent_files import suites
from agents.models import Agent
from evals.models import Case, Suite
from tests.support.commands import command

agent = partial(command, "agent")
SUITE = """\
suite: desk
agent: desk
max_cost_usd: 1.5
cases:
  - {name: sum, input: 2+2?, expected: {answer: 4, tools: []}}
  - input: [{text: "no"}, {role: assistant, text: "Two\\nlines"}, {text: "007"}]
    metadata: {zone: 1, a: [null]}
"""


@pytest.fixture(autouse=True)
def repository(world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("desk.yaml").write_text(f"description: One.\nmodel: {world.model()}\n")
    Path("checks.yaml").write_text(SUITE)


def reword(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def test_a_suite_goes_round_with_its_agent_and_a_bad_file_saves_nothing(monkeypatch):
    assert agent("push", ".", "--dry-run").endswith("suite desk: created (dry run)\n")
    reword("checks.yaml", "answer: 4", "anser: 4")
    assert "checks.yaml:5: cases[0].expected.anser: Unknown key." in agent("push", ".", exits=2)
    assert not Agent.objects.exists() and not Suite.objects.exists()
    Path("checks.yaml").write_text(SUITE)
    assert agent("push", ".") == "desk: created\nsuite desk: created\n"
    ids = list(Case.objects.values_list("id", flat=True))

    reword("checks.yaml", "2+2?", "1+3?")
    reword("checks.yaml", "cases:\n", "cases:\n  - input: First\n")
    assert '-  input: "2+2?"\n+  input: "1+3?"\n' in agent("diff", ".", exits=1)
    assert agent("push", ".") == "desk: unchanged\nsuite desk: changed\n"
    assert list(Case.objects.values_list("id", flat=True))[:2] == ids

    assert "checks.yaml: written" in agent("pull", ".")
    assert "cases:\n- input: First\n" in Path("checks.yaml").read_text()
    assert (agent("diff", "."), agent("pull", "checks.yaml")) == ("", "checks.yaml: unchanged\n")
    assert agent("pull", "new/") == "new/desk.yaml: written\nnew/desk.suite.yaml: written\n"
    agent("pull", "one/desk.suite.yaml")
    assert Path("one/desk.suite.yaml").read_text() == Path("new/desk.suite.yaml").read_text()
    assert "no agent “x.suite”" in agent("pull", "x.suite.yaml", exits=2)
    monkeypatch.setattr(suites, "MAX_YAML_BYTES", 100)
    assert "large/desk.suite.json: written" in agent("pull", "large/")
    assert agent("diff", "new") + agent("diff", "large") == ""

    for bad in ("cases:", "cases: [7]", "judge: nobody", "concurrency: 0", "gate: {}"):
        Path("checks.yaml").write_text(f"suite: desk\n{bad}\n")
        assert f"checks.yaml:2: {bad.split(':')[0]}" in agent("push", "checks.yaml", exits=2)
    assert Case.objects.count() == 3


def test_a_push_does_not_lose_a_case_that_was_added_in_the_console(admin, outsider):
    agent("push", ".")
    agent("pull", "old/")
    admin.api("POST", "/suites/desk/cases", [{"input": "From feedback"}])
    reword("desk.yaml", "One.", "Two.")
    assert "-- input: From feedback\n" in agent("push", "desk.yaml", "checks.yaml", exits=1)
    assert Agent.objects.get().prompt.body == "One."

    agent("pull", "checks.yaml")
    for concurrency in ("8", "4"), ("4", "2"):
        reword("checks.yaml", *(f"concurrency: {n}" for n in concurrency))
        assert agent("push", "checks.yaml") == "suite desk: changed\n"
    agent("push", "old/desk.suite.yaml", exits=1)
    agent("push", "old/desk.suite.yaml", "--force", "--as", "outsider", exits=2)
    outsider.refused(404, "GET", "/suites/desk/document")
    assert Case.objects.count() == 3
    agent("push", "old/desk.suite.yaml", "--force")
    assert Case.objects.count() == 2
