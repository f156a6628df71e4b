"""A workflow's document, edited through forms."""

from agents.workflows.kinds import step_kinds
from core.parsing import parse_yaml
from tests.support.console import words

PATH = "/admin/workflows/workflow/part/"
TEXT = """\
name: flow
steps:
  # Fetches it.
  - {id: get, http: "https://shop.example/{{run.part}}", if: true}
  - id: sums  # one for each
    needs: get
    for_each: [1, 2]
    tool: sums.add
    input: {a: "{{item}}", b: [4, "4"]}
  - id: ask  # the last word
    needs: [sums]
    approval: |
      Go on?
    input: 7
output: "{{steps.ask.result}}"
"""


def press(person, source, part, button="apply", **typed):
    """Sends the form back as a browser would, with `typed` over what it showed."""
    form = person.browser.post(PATH + part, {"source": source}).context["form"]
    shown = {field.name: field.value() for field in form if field.value() not in (None, False)}
    shown = {k: v.replace("\n", "\r\n") if isinstance(v, str) else v for k, v in shown.items()}
    return person.browser.post(PATH + part, shown | typed | {"source": source, button: ""})


def edited(*args, **typed):
    return press(*args, **typed).json()["source"]


def test_only_what_was_touched_changes(author):
    before = parse_yaml(TEXT.encode())
    for part in ("", "?step=get", "?step=sums", "?step=ask"):
        assert parse_yaml(edited(author, TEXT, part).encode()) == before

    text = edited(author, TEXT, "?step=get", id="fetch", **{"http.query": "tags[0] = a b"})
    get, sums, _ = parse_yaml(text.encode())["steps"]
    http = {"url": "https://shop.example/{{run.part}}", "query": {"tags": ["a b"]}}
    assert get == {"id": "fetch", "http": http, "if": True}
    assert sums == before["steps"][1] | {"needs": ["fetch"]}
    assert all(comment in text for comment in ("# Fetches it.", "# one for each"))

    text = edited(author, TEXT, "?step=sums", "remove")
    assert parse_yaml(text.encode())["steps"][1] == before["steps"][2] | {"needs": ["get"]}
    assert "# the last word" in text and "# one for each" not in text

    shared = "steps:\n- &a {id: a, approval: Why, input: &b {n: 1}}\n- {<<: *a, id: b, input: *b}"
    steps = parse_yaml(edited(author, shared, "?step=a", input_values="n = 2").encode())["steps"]
    assert [step["input"] for step in steps] == [{"n": 2}, {"n": 1}]


def test_a_workflow_is_built_from_nothing_and_saved(author, world):
    agent = world.agent(by=author)
    assert f'<option value="{agent}">' in author.browser.post(f"{PATH}?kind=agent").text
    text = edited(author, "", "", name="built", output_values="said = {{steps.step1.result}}")
    text = edited(author, text, "?kind=agent", agent=agent, input="Price\r\n{{item}}", for_each="A")
    text = edited(author, text, "?kind=approval", approval="Send?", fail_unless_approved="")
    text = edited(author, text, "?kind=search", search="valves", scopes="/", limit="3", needs=[])
    author.api("PUT", "/workflows/built", raw=text, content_type="application/yaml")
    assert author.api("GET", "/workflows/built/document") == {
        "name": "built",
        "steps": [
            {"id": "step1", "agent": agent, "input": "Price\n{{item}}", "for_each": ["A"]},
            {"id": "step2", "approval": "Send?", "needs": ["step1"], "fail_unless_approved": False},
            {"id": "step3", "search": "valves", "scopes": ["/"], "limit": 3},
        ],
        "output": {"said": "{{steps.step1.result}}"},
    }


def test_every_key_has_a_field_and_mistakes_say_how_to_mend_them(author):
    for name, kind in step_kinds().items():
        refused = press(author, TEXT, f"?kind={name}")
        form = refused.context["form"]
        assert {key.partition(".")[0] for key in form.fields} >= set(kind.keys.model_fields)
        assert "This field is required" in words(refused)
    assert "not both" in words(press(author, TEXT, "?step=sums", input="text"))
    for source, advice in [
        ("steps: [", "not valid YAML"),
        ("steps: [7]", "each with an id"),
        ("[]", "each with an id"),
        ("steps: [{id: a}]", "Say what this step does"),
    ]:
        assert advice in words(author.browser.post(f"{PATH}?step=a", {"source": source}))
