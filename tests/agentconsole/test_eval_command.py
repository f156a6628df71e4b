import json
import signal
from functools import partial
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from agentconsole.client import waiting
from evals.models import EvalRun
from tests.support.commands import command
from tests.support.scripted import script

run = partial(command, "eval", "run", "sums")
ANSWER = "It is 4 <b>]]>&\x1b[2J\x0b\uffff"


@pytest.fixture
def while_waiting(world, admin, monkeypatch, tmp_path):
    """Sets what happens between two looks at the run."""
    monkeypatch.chdir(tmp_path)
    world.agent(script({"text": ANSWER}), name="desk")
    admin.api("POST", "/suites", {"name": "sums", "agent": "desk"})
    cases = [
        {"name": "right", "input": "2+2?", "expected": {"answer": "4"}},
        {"input": "2+3?", "expected": {"answer": "5", "tools": ["add"]}},
    ]
    admin.api("POST", "/suites/sums/cases", cases)
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(waiting, "time", clock)
    return lambda action: setattr(clock, "sleep", lambda _: action())


def test_a_run_is_held_to_its_bar_and_reported(while_waiting, run_jobs, admin, tmp_path):
    while_waiting(run_jobs)
    assert command("eval", "list").splitlines()[1].split() == ["sums", "desk", "2"]
    assert "There is no bar" in run("--case", "right", "--repeats", "2", "--name", "One")
    assert EvalRun.objects.values_list("name", "total").get() == ("One", 2)

    admin.api("PUT", "/agents/desk/gate", {"suite": "sums", "min_score": 0.9})
    said = run("--junit", "out/junit.xml", "--json", "out/run.json", exits=1)
    assert "FAILED  2+3?\n    answer 0.00" in said and "\x1b" not in said
    assert "2 of 2 trials" in said and "1 of 2 cases passed" in said
    assert said.endswith("Below the bar of 0.9: answer 0.5000, tools 0.5000.\n")
    suite = ElementTree.parse(tmp_path / "out/junit.xml").find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["3", "2", "0"]
    assert "add" in suite.find("testcase[@name='2+3?']/failure").text
    assert suite.find("testcase[@name='right']/system-out").text.startswith("It is 4 <b>]]>&")
    report = json.loads((tmp_path / "out/run.json").read_text())
    assert (report["outcome"], report["min_score"]) == ("below_the_bar", 0.9)
    assert [each["standing"] for each in report["results"]] == ["passed", "failed"]
    assert "Passed the bar of 0.5" in run("--min-score", "0.5")

    admin.api("POST", "/suites/sums/cases", [{"name": "open", "input": "Hello"}])
    assert "Could not score 1" in run("--case", "open", exits=3)
    assert "no revision 9" in run("--revision", "9", "--junit", "out/junit.xml", exits=3)
    assert ElementTree.parse(tmp_path / "out/junit.xml").find(".//error") is not None
    assert "no case “nope”" in run("--case", "nope", exits=3)
    run("--json", "out", exits=3)
    run("--min-score", "80", exits=2)
    assert EvalRun.objects.count() == 4


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_stopping_the_command_cancels_the_run(while_waiting, number, request):
    request.addfinalizer(partial(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT)))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell ignores it
    while_waiting(partial(signal.raise_signal, number))
    assert "Cancelled eval run" in run(exits=130)
    assert EvalRun.objects.get().error["code"] == "cancelled"


def test_ci_pushes_a_folder_and_runs_its_suite_over_http(product, scripted, tmp_path):
    provider = {"name": "from-ci", "kind": "openai-compatible", "base_url": scripted.base_url()}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": "from-ci", "api_name": "plain"})
    agent = {"name": "from-ci", "model": "from-ci:plain", "description": script({"text": "4"})}
    cases = [{"input": "2+2?", "expected": {"answer": answer}} for answer in "45"]
    (tmp_path / "a.json").write_text(json.dumps(agent))
    (tmp_path / "b.json").write_text(
        json.dumps({"suite": "ci", "agent": "from-ci", "cases": cases})
    )
    remote = ["--url", product.url, "--token", product.token]
    command("agent", "push", str(tmp_path), *remote)
    said = command("eval", "run", "ci", "--min-score", "0.6", *remote, exits=1)
    assert "1 of 2 cases passed" in said
    command("eval", "run", "ci", "--url", product.url, "--token", "wrong", exits=3)
