"""The fields of a contract, on a page of their own that is served from the files."""

import json
import random
from typing import Annotated, Literal

import pytest
from django import forms
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from jsonschema import Draft202012Validator
from playwright.sync_api import expect
from pydantic import BaseModel, Field

from agents.admin.composite import ContractField
from agents.contract.schemas import check_contract

pytestmark = pytest.mark.full

NULL = {"type": "null"}
LEAVES = [
    ({"type": "string", "maxLength": 3, "x-note": {"$ref": "no pointer"}}, "abc"),
    ({"type": "number", "minimum": 0.0, "default": 1.0}, 0.5),
    ({"type": "integer", "maximum": 2**63 - 1}, 2**63 - 1),
    ({"type": "integer", "enum": [1, 7]}, 1),
    ({"type": ["string", "null"], "enum": ["a", None]}, "a"),
    ({"type": ["string", "null"], "enum": ["a"]}, "a"),
    ({"type": ["boolean", "null"], "description": "Two\nlines"}, True),
    ({"type": ["string", "number", "null"], "minimum": 1}, 2),
    ({"const": "a"}, "a"),
    ({"type": "array"}, [1]),
    ({"type": "array", "prefixItems": [{"type": "string"}], "items": False}, ["a"]),
    ({"type": "object"}, {"k": 1}),
    ({"not": {"$ref": "#/$defs/a~1b%20c"}}, "a"),
    ({"allOf": [{"$ref": "#/$defs/a~1b%20c"}], "title": "Old"}, 3),
    ({"$ref": "#/$defs/Node"}, {"next": {"next": None}}),
    ({"$ref": "#/properties/first"}, "a"),
    (True, 1),
]
SHARED = {
    "a/b c": {"type": "integer"},
    "Node": {"type": "object", "properties": {"next": {"anyOf": [{"$ref": "#/$defs/Node"}, NULL]}}},
}
STRAYS = [None, "a", "long text", -1, 7, 0.5, 2**63, True, [], [None], {}, {"next": 1}]
# Each of these is done to every row in turn, and should leave the meaning as it was.
UNDONE_EDITS = """(seed) => {
  const rows = () => [...document.querySelectorAll("li")];
  const set = (control, key, value) => {
    control[key] = value;
    control.dispatchEvent(new Event("input", { bubbles: true }));
  };
  for (let at = 0; at < rows().length; at++) {
    const part = (name) => rows()[at].querySelector(`[data-part=${name}]`);
    const [type, empty, name] = ["type", "empty", "name"].map(part);
    if (name.ariaLabel === "Shape" && !name.hidden) set(name, "value", `${name.value} ~#%`);
    if (empty.checkVisibility()) for (const _ of "12") set(empty, "checked", !empty.checked);
    const label = type.selectedOptions[0].text;
    for (const step of [1, 4]) set(type, "selectedIndex", (seed + at * step) % 10);
    set(type, "selectedIndex", [...type.options].findIndex(({ text }) => text === label));
  }
}"""


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: Annotated[float, Field(ge=0.0)] = 9.0


class Dog(BaseModel):
    kind: Literal["dog"]
    puppies: list["Dog"] | None = None


class Visit(BaseModel):
    pet: Cat | Dog = Field(discriminator="kind")
    chip: int | str | None
    fees: dict[str, float]


@pytest.fixture
def show(page):
    class Form(forms.Form):
        schema = ContractField()

    def serve(route):
        route.fulfill(path=finders.find(route.request.url.partition("/static/")[2]))

    def show(schema, refusal=None):
        form = Form(initial={"schema": schema})
        if refusal:
            form = Form({"schema": json.dumps(schema, indent=2)})
            form.add_error("schema", refusal)
        field = form["schema"]
        body = render_to_string("agents/contract_builder.html", {"field": field})
        body += '<script type="module" src="/static/agents/contract-builder.js"></script>'
        page.route("http://localhost/", lambda at: at.fulfill(body=body, content_type="text/html"))
        page.goto("http://localhost/")
        expect(page.get_by_role("radio", name="Fields")).to_be_checked()

    page.route("**/static/**", serve)
    return show


def written(page):
    return page.locator("[name=schema]").input_value()


def row(page, name):
    names = page.locator("[data-part=name]")
    return page.locator("contract-builder li").nth(
        names.evaluate_all("(all) => all.map((e) => e.value)").index(name)
    )


def drawn(draw, depth):
    """A schema, and a value that is meant to fit it."""
    if not depth or draw.random() < 0.3:
        return draw.choice(LEAVES)
    (one, value), (other, second) = drawn(draw, depth - 1), drawn(draw, depth - 1)
    group = {"properties": {"$ref": one, "type": other}, "required": ["type", "$ref"]}
    return draw.choice(
        [
            ({"anyOf": [one, NULL], "default": None}, value),
            ({"anyOf": [one, other, NULL]}, second),
            ({"title": "Either", "oneOf": [one, other]}, value),
            ({"items": one, "type": "array", "minItems": 1}, [value]),
            ({"type": "object", "additionalProperties": one}, {"k": value}),
            (group | {"type": ["object", "null"]}, {"$ref": value, "type": second}),
        ]
    )


def contract_and_answer(seed):
    draw = random.Random(seed)
    fields = {"first": ({"type": "string"}, "a")} | {name: drawn(draw, 2) for name in "xyz"}
    properties = {name: schema for name, (schema, _) in fields.items()}
    answer = {name: value for name, (_, value) in fields.items()}
    return {"$defs": SHARED, "properties": properties, "required": ["z", "x"]}, answer


def variants(value):
    yield value
    yield from STRAYS
    if isinstance(value, dict):
        yield from (value | {key: each} for key in value for each in variants(value[key]))
    elif isinstance(value, list):
        yield from ([each] for each in variants(value[0]))


def test_any_contract_comes_back_as_written_and_edits_that_are_undone_keep_its_meaning(show, page):
    for seed in range(25):
        contract, answer = contract_and_answer(seed)
        show(contract)
        stored = written(page)
        page.get_by_label("Field", exact=True).first.fill("first ")
        assert written(page) == stored, seed

        page.evaluate(UNDONE_EDITS, seed)
        edited = json.loads(written(page))
        check_contract(edited)
        assert list(edited["$defs"]) == ["a/b c ~#%", "Node ~#%"]
        assert written(page).count("x-note") == stored.count("x-note")
        for name, value in answer.items():
            before, after = (
                Draft202012Validator(each).evolve(schema=each["properties"][name])
                for each in (contract, edited)
            )
            differ = [one for one in variants(value) if before.is_valid(one) != after.is_valid(one)]
            assert not differ, (seed, before.schema, after.schema)


def test_what_pydantic_writes_is_edited_as_fields(show, page):
    show(wanted := Visit.model_json_schema())
    shown = page.get_by_label("Type").locator("option:checked").all_text_contents()
    assert shown[:3] == ["One of several types", "Shape: Cat", "Shape: Dog"]
    assert "As under Schema" not in shown

    row(page, "Dog").get_by_label("Shape").first.fill("Hound")
    row(page, "chip").get_by_label("May be empty").first.uncheck()
    row(page, "chip").get_by_role("button", name="Remove").last.click()
    row(page, "lives").get_by_text("Limits (1)").click()
    row(page, "lives").get_by_label("At most").fill("9")

    wanted["$defs"]["Cat"]["properties"]["lives"]["maximum"] = 9
    wanted["$defs"]["Hound"] = wanted["$defs"].pop("Dog")
    wanted["properties"]["chip"] = {"type": "integer", "title": "Chip"}
    assert json.loads(written(page)) == json.loads(json.dumps(wanted).replace("/Dog", "/Hound"))

    row(page, "Cat").get_by_role("button", name="Remove").first.click()
    expect(page.locator("select:invalid option:checked")).to_have_text("A removed shape")


def test_open_bounds_and_long_numbers_are_edited_as_limits(show, page):
    show({"properties": {"serial": {"type": "integer", "exclusiveMinimum": 0}}})
    page.get_by_text("Limits (1)").click()
    expect(page.get_by_label("More than")).to_have_value("0")
    page.get_by_label("Less than").fill(str(2**63 - 1))
    page.get_by_label("In steps of").fill("05")
    limits = {"exclusiveMinimum": 0, "exclusiveMaximum": 2**63 - 1, "multipleOf": 5}
    assert json.loads(written(page))["properties"]["serial"] == {"type": "integer", **limits}


def test_a_list_can_be_held_to_no_repeats(show, page):
    tags = {"type": "array", "items": {"type": "string"}}
    show({"properties": {"tags": tags}})
    page.get_by_text("Limits", exact=True).first.click()
    for choice, added in (("Not allowed", {"uniqueItems": True}), ("Allowed", {})):
        page.get_by_label("Repeats").first.select_option(label=choice)
        assert json.loads(written(page))["properties"]["tags"] == tags | added


def test_limits_that_nothing_could_meet_hold_the_form_back(show, page):
    show({"properties": {"count": {"type": "integer", "minimum": 10}}})
    page.get_by_text("Limits (1)").click()
    for label, wrong, right, advice in [
        ("At most", "1", "10", "between this and “At least”"),
        ("Less than", "10", "11", "between this and “At least”"),
        ("In steps of", "0", "2", "above 0"),
    ]:
        page.get_by_label(label).fill(wrong)
        assert advice in page.locator("input:invalid").evaluate("each => each.validationMessage")
        page.get_by_label(label).fill(right)
        expect(page.locator("input:invalid")).to_have_count(0)


def test_a_contract_that_was_refused_can_be_corrected(show, page):
    show({"properties": {"code": {"type": "string", "pattern": "[a-"}}}, refusal="It is unusable.")
    expect(page.get_by_text("It is unusable.")).to_be_visible()
    page.get_by_text("Limits (1)").click()
    page.get_by_label("Pattern").fill("[a-z]")
    assert json.loads(written(page))["properties"]["code"]["pattern"] == "[a-z]"


def test_shapes_unions_and_empty_fields_are_made_from_nothing(show, page):
    def add(button, name):
        page.get_by_role("button", name=button).click()
        page.keyboard.type(name)
        return row(page, name)

    show(None)
    to = add("Add a field", "to")
    add("Add a shared shape", "Address")
    add("Add to this group", "town").get_by_label("May be empty").check()
    to.get_by_label("Type").select_option(label="One of several types")
    to.get_by_label("Type").last.select_option(label="Shape: Address")
    page.get_by_role("button", name="Add a type").click()
    to.get_by_label("Type").last.select_option(label="List")
    to.get_by_label("Type").last.select_option(label="Like the whole answer")

    town = {"anyOf": [{"type": "string"}, NULL]}
    address = {"type": "object", "properties": {"town": town}, "required": ["town"]}
    several = {"type": "array", "items": {"$ref": "#"}}
    assert json.loads(written(page)) == {
        "type": "object",
        "properties": {"to": {"anyOf": [{"type": "string"}, {"$ref": "#/$defs/Address"}, several]}},
        "required": ["to"],
        "$defs": {"Address": address},
    }
    expect(page.locator(":invalid")).to_have_count(0)
