import json
from pathlib import Path

import pytest

from agents.workflows.admin.forms import blank_input
from agents.workflows.document.checks import graph_problems
from agents.workflows.document.graph import graph_of_stored
from agents.workflows.document.problems import with_lines
from agents.workflows.document.reading import read_draft
from core.errors import TooLarge
from core.written import Written

FIRST = "steps:\n  - {id: first, wait: 1}\n  - id: second\n    "


def problems_in(text, encoding="utf-8"):
    written = Written(text.encode(encoding), is_json=False)
    draft = read_draft(written)
    return with_lines([*draft.problems, *graph_problems(draft)], written)


@pytest.mark.parametrize(
    ("line", "field", "said"),
    [
        ("neds: [first]", "neds", "Unknown key. Did you mean “needs”?"),
        ("approvers: x", "approvers", "Unknown key."),
        ("needs: [frist]", "needs", "There is no step “frist”. Did you mean “first”?"),
        ("needs: second", "needs", "“second” needs “second”"),
        ("needs: [7]", "needs[0]", "must be text"),
        ("needs: {a: b}", "needs", "must be a list"),
        ("wait: 2", "wait", "both “agent” and “wait”"),
        ("retries: 11", "retries", "less than or equal to 10"),
        ("retries: true", "retries", "whole number"),
        ("timeout_seconds: 0", "timeout_seconds", "greater than 0"),
        ("conversation: []", "conversation", "must be text"),
        ("timeout: 30", "timeout", "Did you mean “timeout_seconds”?"),
        ("depends_on: first", "depends_on", "Did you mean “needs”?"),
        ("needs: first, first", "needs", "square brackets"),
        ("if: run.ok == True", "if", "lower case"),
        ("""if: '"{{run.kind}}" == "a"'""", "if", "Leave the quotes out"),
        ("input: '{{run.name | upper}}'", "input", "There are no filters"),
        ("concurrency: 2", "concurrency", "goes with “for_each”"),
        ("for_each: run.items", "for_each", "{{run.items}}"),
        ("for_each: 'all {{run.items}}'", "for_each", "must be a list"),
        ("if: 3", "if", "Write a condition"),
        ("if: run.kind == urgent", "if", "put text in quotes"),
        ("if: steps.first.result", "if", "does not need “first” first"),
        ("input: {a: [x, '{{steps.first.result}}']}", "input.a[1]", "does not need “first”"),
        ("input: '{{steps.second.result}}'", "input", "does not need “second”"),
        ("input: '{{run.a ?? steps.none.result}}'", "input", "There is no step “none”"),
        ("input: '{{steps}}'", "input", "Read steps.ID.result"),
        ("input: '{{item}}'", "input", "“for_each”"),
        ("input: '{{secrets.key}}'", "input", "No template can read a secret"),
        ("conversation: '{{run.a'", "conversation", "“}}” should come"),
    ],
)
def test_a_fault_is_told_with_its_key_and_its_line(line, field, said):
    (problem,) = problems_in(f"{FIRST}agent: desk\n    {line}\n")
    assert (problem.field, problem.line) == (f"steps[1].{field}", 5)
    assert said in problem.message


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "has the key “steps”"),
        ("steps: []", "steps: Give a list of 1 to 200 steps. (line 1)"),
        ("steps: [go]", "steps[0]: A step must be an object"),
        ("steps: [{wait: 1}]", "steps[0].id: This key is required."),
        ("steps: [{id: a b, wait: 1}]", "steps[0].id: Use up to 64 letters"),
        ("steps: [{id: a, http: {url: 'http://h', body: x}}]", "http: The body is the step's"),
        ("steps: [{id: a}]", "with one of: agent, approval"),
        ("steps: [{id: a, wait: 1}, {id: a, wait: 1}]", "steps[1].id: Another step also has"),
        ("steps: [{id: a, wait: 1}]\noutputs: 1", "outputs: Unknown key. Did you mean “output”?"),
        ("steps: [{id: a, wait: 1}]\noutput: '{{steps.a.text}}'", "output: Read steps.a.result"),
        (FIRST + "wait: {{run.n}}", "Put quotation marks around a value that holds {{. (line 4)"),
        (FIRST + "if: {{run.n}} > 1", "Put quotation marks"),
        (FIRST + "id: again", "duplicate key"),
        (
            "steps:"
            + "".join(f"\n- {{id: {a}, needs: {b}, wait: 1}}" for a, b in ["ab", "bc", "ca"]),
            "“a” needs “b”, which needs “c”, which needs “a”.",
        ),
    ],
)
def test_a_broken_document_says_what_is_wrong(text, said):
    (problem,) = problems_in(text)
    assert said in str(problem)


def test_all_faults_are_told_at_once_in_any_encoding():
    text = f"{FIRST}wait: 1\n    retires: 1\n  - {{id: third, needs: fourth, wait: 1}}\n"
    assert [each.line for each in problems_in(text)] == [5, 6]
    assert problems_in(text.replace("\n", "\r\n"), "utf-16") == problems_in(text)


def test_a_stored_document_is_the_same_graph():
    steps = [
        {"input": "{{steps.a.result}} {{item}}", "agent": "x", "id": "c", "needs": ["b", "b"]},
        {"needs": "a", "if": "run.user.age > 3", "wait": "{{run.pause}}", "id": "b"},
        {"id": "a", "wait": 1, "retries": 0, "needs": None},
    ]
    steps[0] |= {"for_each": "{{run.rows}}"}
    draft = read_draft({"steps": steps, "output": "{{run.user}}"})
    assert [*draft.problems, *graph_problems(draft)] == []
    graph = graph_of_stored(json.dumps(draft.definition))
    assert graph == draft.graph and graph.order == ("a", "b", "c")
    assert [(step.kind, step.needs, step.retries) for step in graph.steps.values()] == [
        ("agent", ("b",), 2),
        ("wait", ("a",), 2),
        ("wait", (), 0),
    ]
    assert blank_input(graph) == {"rows": [], "pause": "", "user": {"age": ""}}


def test_the_run_form_leaves_a_default_in_force():
    draft = read_draft({"steps": [{"id": "a", "wait": "{{run.short ?? run.long}}"}]})
    assert blank_input(draft.graph) == {"short": None, "long": ""}


def test_the_manuals_example_is_sound():
    manual = (Path(__file__).parents[3] / "docs/guides/automate.md").read_text()
    assert problems_in(manual.split("```yaml\n")[1].split("```")[0]) == []


def test_a_document_has_limits():
    assert read_draft({"steps": [{}] * 201}).problems[0].field == "steps"
    with pytest.raises(TooLarge):
        read_draft({"steps": [{"input": "x" * 300_000}]})
