"""Which schemas are contracts, and which answers keep them."""

import json
from datetime import date
from decimal import Decimal

import pytest
from pydantic import BaseModel

from agents.contract import answers
from agents.contract.answers import BrokenContract, judge
from agents.contract.schemas import check_contract
from core.errors import Invalid


def holding(part, **keys):
    return {"type": "object", "properties": {"a": part}, **keys}


def nested(depth):
    return holding(nested(depth - 1)) if depth else {}


@pytest.mark.parametrize(
    ("schema", "key"),
    [
        (holding({"type": "text"}), "properties.a.type"),
        (holding("string"), "properties.a"),
        (holding({}, required=["b"]), "required"),
        (holding({"$ref": "other.json#/$defs/A"}), "properties.a.$ref"),
        (holding({"items": {"$ref": "#/$defs/Gone"}}), "properties.a.items.$ref"),
        (holding({"$ref": "#/properties/a/default", "default": {}}), "properties.a.$ref"),
        (holding({"anyOf": [{"$ref": "#/properties/a"}]}), "properties.a.anyOf.0.$ref"),
        (holding({"$id": "other.json"}), "properties.a.$id"),
        (holding({"pattern": "("}), "properties.a.pattern"),
        (holding({"pattern": "((a{999}){999}){999}"}), "properties.a.pattern"),
        (holding({"patternProperties": {"[": {}}}), "properties.a.patternProperties"),
        (holding({"description": "x" * 70_000}), "properties"),
        (nested(21), ".".join(["properties.a"] * 21)),
    ],
)
def test_a_schema_that_is_no_contract_is_refused_by_its_key(schema, key):
    with pytest.raises(Invalid) as refusal:
        check_contract(schema)
    assert refusal.value.field == key


def test_a_document_is_refused_and_keeps_its_contract(world, admin):
    agent = world.agent(properties={"pattern": {"type": "string"}, "$id": {}})
    path, broken = f"/agents/{agent}/document", {"properties": {"a": {"$ref": "#/$defs/A"}}}
    assert "properties.a.$ref" in admin.refused(400, "PUT", path, broken)
    assert list(admin.api("GET", path)["properties"]) == ["pattern", "$id"]


class Line(BaseModel):
    price: Decimal
    count: int = 1
    parts: list["Line"] = []


class Order(BaseModel):
    due: date
    first: Line | None = None
    note: str | None = None


def test_only_the_nulls_that_a_pydantic_schema_forbids_are_dropped():
    inner = {"price": 2, "count": None, "parts": None}
    answer = {"due": "2026-02-28", "first": {"price": "1.50", "parts": [inner]}, "note": None}
    verdict = judge(Order.model_json_schema(), json.dumps(answer))
    answer["first"]["parts"] = [{"price": 2}]
    assert verdict.output == json.dumps(answer)


@pytest.mark.parametrize(
    ("part", "good", "bad"),
    [
        ({"type": "string"}, '"```"', "null"),
        ({"type": "number"}, "1e3", "NaN"),
        ({"type": "number"}, "0", "1e999"),
        ({"multipleOf": 0.01}, "19.99", "19.995"),
        ({"format": "date"}, '"2026-02-28"', '"2026-02-30"'),
        ({"format": "date-time"}, '"2026-02-28T10:00:00Z"', '"noon"'),
        ({"pattern": r"^(?!x)\p{L}+$"}, '"größe"', '"xy"'),
        ({"minLength": 1}, r'"a\u0000"', r'"\u0000"'),
        ({"patternProperties": {"^n": {"type": "integer"}}}, '{"n": 1}', '{"n": "1"}'),
        ({"patternProperties": {"^n": {}}, "additionalProperties": False}, '{"n": 1}', '{"m": 1}'),
    ],
)
def test_each_rule_holds(part, good, bad):
    schema = holding(part, required=["a"])
    assert judge(schema, f'{{"a": {good}}}').output
    assert judge(schema, f'```JSON\n{{"a": {good}}}\n```\n').output
    assert judge(schema, f'{{"a": {bad}}}').problems


@pytest.mark.parametrize("text", ["", "[]", "null", "Fit.", "{} {}", "[" * 100_000])
def test_only_an_object_is_an_answer(text):
    assert judge({"properties": {"a": {}}}, text).problems


DOUBLING = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(60)}


@pytest.mark.parametrize(
    "schema",
    [
        holding({"pattern": "^(a|aa)+$"}),
        holding({"$ref": "#/$defs/d0"}, **{"$defs": {**DOUBLING, "d60": {}}}),
    ],
)
def test_a_check_that_would_take_years_is_stopped(schema, monkeypatch):
    monkeypatch.setattr(answers, "CHECK_SECONDS", 0.05)
    with pytest.raises(BrokenContract) as failure:
        judge(schema, json.dumps({"a": "a" * 200 + "!"}))
    assert failure.value.code == "contract_too_slow"


def test_a_contract_that_plain_sql_broke_is_named():
    with pytest.raises(BrokenContract, match=r"properties\.a\.type"):
        judge(holding({"type": 7}), "{}")
