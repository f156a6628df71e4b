import json

import pytest

from agents.workflows.expressions import templates
from agents.workflows.expressions.conditions import holds
from agents.workflows.expressions.parsing import BadExpression
from agents.workflows.expressions.templates import (
    render,
    render_header,
    render_json,
    render_list,
    render_url,
)
from agents.workflows.expressions.tree import MissingValue, WrongValue
from core.errors import TooLarge

RUN = {
    "n": 3,
    "no": False,
    "nil": None,
    "tags": ["a", "b"],
    "a key": {"7": "é"},
    "echo": "{{run.n}}",
}
SCOPE = {"run": RUN, "steps": {"my-step": {"result": "Very urgent"}, "left": {"status": "skipped"}}}
AWKWARD = 'a"b\\ /?#&=%\r\nX-More: é{{run.n}}'


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{{run.n}}", 3),
        ("{{ run.tags }}\n", ["a", "b"]),
        ("{{run.nil}}", None),
        ("{{run}}", RUN),
        (" {{run.n}}", " 3"),
        ("{{run.n}}{{run.no}} {{run.nil}} {{run.tags}}", '3false null ["a", "b"]'),
        ("{{run.tags[0]}}{{run.tags.1}}{{run.tags[-1]}}{{run['a key'].7}}", "abbé"),
        ("{{steps.my-step.result}}", "Very urgent"),
        ("{{steps.left.result ?? run.nil ?? run.no ?? 1}}", False),
        ("{{'{{'}}run.n}} {{\"}}\"}}", "{{run.n}} }}"),
        ('{"a": {"b": {{run.n}}}}', '{"a": {"b": 3}}'),
        ({"{{run.n}}": ["{{run.n}}", 1.5]}, {"{{run.n}}": [3, 1.5]}),
        (["{{run.echo}}", "<{{run.echo}}>"], ["{{run.n}}", "<{{run.n}}>"]),
    ],
)
def test_a_value_keeps_its_type_when_alone_and_is_expanded_once(template, value):
    assert json.dumps(render(template, SCOPE)) == json.dumps(value)


@pytest.mark.parametrize(
    ("path", "why"),
    [
        ("run.ticket", "run has no “ticket”"),
        ("run.tags[2]", "run.tags is a list of 2"),
        ("run.n.__class__", "run.n is a number"),
        ("run.echo[0]", "run.echo is text"),
        ("run.items", "run has no “items”"),
        ("steps.left.result", "steps.left was skipped. Give another value with “??”"),
    ],
)
def test_a_missing_value_is_named(path, why):
    with pytest.raises(MissingValue) as raised:
        render("Hello {{" + path + "}}", SCOPE)
    assert raised.value.message == f"There is no {path}: {why}."


def test_a_value_is_escaped_for_where_it_lands():
    scope = {"run": AWKWARD}
    encoded = "a%22b%5C%20%2F%3F%23%26%3D%25%0D%0AX-More%3A%20%C3%A9%7B%7Brun.n%7D%7D"
    assert render_url("http://h/{{run}}?q={{run}}", scope) == f"http://h/{encoded}?q={encoded}"
    assert render_url("{{run}}", {"run": "http://h/a?b"}) == "http://h/a?b"
    assert render_header("{{run}}", scope) == 'a"b\\ /?#&=%%0D%0AX-More: %C3%A9{{run.n}}'
    body = render_json('{"in": "\\"{{run}}\\\\", "out": {{run}}}', scope)
    assert json.loads(body) == {"in": f'"{AWKWARD}\\', "out": AWKWARD}


@pytest.mark.parametrize("value", ["..", ".", ""])
def test_a_value_cannot_turn_a_path_into_another(value):
    with pytest.raises(WrongValue):
        render_url("http://h/users/{{run}}/keys", {"run": value})
    assert render_url("http://h/?q=/{{run}}", {"run": value}) == f"http://h/?q=/{value}"


def test_a_fan_out_needs_a_list_and_a_template_cannot_grow_without_end(monkeypatch):
    with pytest.raises(WrongValue, match="is a number, where a list"):
        render_list("{{run.n}}", SCOPE)
    monkeypatch.setattr(templates, "MAX_FILLED_CHARACTERS", 25)
    with pytest.raises(TooLarge):
        render(["{{run.tags}}"] * 3, SCOPE)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (None, True),
        (False, False),
        ("run.n > 2 and run.n <= 3.0", True),
        ("{{run.n}} == 3", True),
        ("{{ run.n != 3 }}", False),
        ("run.n == '3'", False),
        ("run.no == 0", False),
        ('"urgent" in steps.my-step.result', True),
        ("run.n not in [1, 2, -3]", True),
        ("'n' in run and 'b' in run.tags", True),
        ("not run.no and run.nil", False),
        ("true or false and false", True),
        ("not (true or run.missing)", False),
        ("run.missing ?? 0 < 1", True),
        ("run.echo == 3", False),
    ],
)
def test_conditions(condition, expected):
    assert holds(condition, SCOPE) is expected


def test_a_condition_does_not_guess():
    with pytest.raises(WrongValue, match=r"run\.echo, which is text, with a number\."):
        holds("run.echo > 2", SCOPE)
    with pytest.raises(MissingValue):
        holds("run.missing == 1", SCOPE)


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        ("run.n = 3", "Write “==”"),
        ("run.n && run.no", "Write “and”"),
        ("len(run.tags)", "“\\(” stands where the end should"),
        ("run.n + 1", "“\\+” stands"),
        ("run.n == 'open", "never closed"),
        ("{{run.n", "ends where “}}” should come"),
        ("", "ends where a value"),
        ("1e999", "too large"),
        ("(" * 999, "nested"),
        ("not " * 999, "nested"),
    ],
)
def test_what_is_not_an_expression_is_refused(condition, said):
    with pytest.raises(BadExpression, match=said):
        holds(condition, SCOPE)
