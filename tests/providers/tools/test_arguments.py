from typing import Literal

import pytest
from pydantic import BaseModel

from providers.tools.arguments import MOST_LISTED, arguments_of, blank_of


class Line(BaseModel):
    part: str
    spares: list["Line"] = []


class Address(BaseModel):
    town: str
    zone: Literal["north", "south"]
    floor: int | str | None = None


class Order(BaseModel):
    to: Address
    lines: list[Line]
    bill_to: Address | None = None


def test_arguments_are_listed_through_references_and_unions_by_the_names_to_type():
    schema = Order.model_json_schema()
    assert [(each.name, each.kind, each.is_required) for each in arguments_of(schema)][:9] == [
        ("to", "group", True),
        ("to.town", "text", True),
        ("to.zone", "text", True),
        ("to.floor", "whole number or text", False),
        ("lines", "list", True),
        ("lines[0].part", "text", False),
        ("lines[0].spares", "list", False),
        ("bill_to", "group", False),
        ("bill_to.town", "text", False),
    ]
    assert blank_of(schema) == {"to": {"town": "", "zone": "north"}, "lines": []}


def test_a_blank_has_no_name_that_the_tool_does_not_take():
    to = {"properties": {"town": {"type": "string"}, "a.b": {}}, "required": ["town", "a.b"]}
    schema = {"properties": {"to": to, "home": to | {"default": {"town": "Bath"}}}}
    blank = blank_of(schema | {"required": ["to", "home"]})
    assert blank == {"to": {"town": "", "a.b": None}, "home": {"town": "Bath"}}


@pytest.mark.parametrize("odd", [None, 7, "x", [[]], {"a": None}, {"a": {"type": {}}}])
def test_a_schema_of_the_wrong_shape_is_still_listed(odd):
    for key in ("$ref", "anyOf", "type", "items", "enum", "properties", "required", "description"):
        schema = {"properties": {"a": {key: odd}}, "required": ["a"], "$defs": odd}
        assert arguments_of(schema)[0].name == "a" and list(blank_of(schema)) == ["a"]


def test_a_schema_that_multiplies_is_listed_only_so_far():
    def level(below):
        return {"properties": {f"n{at}": {"$ref": f"#/$defs/{below}"} for at in range(100)}}

    schema = level(0) | {"$defs": {str(at): level(at + 1) for at in range(9)}}
    assert len(arguments_of(schema)) == MOST_LISTED
