import json

import pytest

from providers.wire.structured import for_anthropic, for_openai
from tests.support.gateway import ADD, ask, each_kind, endpoint

SCHEMA = {
    "type": "object",
    "properties": {
        "why": {"type": "string", "maxLength": 9, "default": "", "description": "Briefly."},
        "fit": {"$ref": "#/$defs/Fit", "title": "Fit"},
    },
    "required": ["fit"],
    "$defs": {"Fit": {"enum": ["yes", "no"]}},
}
WHY = {"type": "string", "description": "Briefly."}


def strict(why, required):
    return {
        "type": "object",
        "properties": {"why": why, "fit": {"$ref": "#/$defs/Fit"}},
        "required": required,
        "additionalProperties": False,
        "$defs": {"Fit": {"type": "string", "enum": ["yes", "no"]}},
    }


def holding(**properties):
    return {"type": "object", "properties": properties}


@each_kind
async def test_each_kind_is_asked_in_its_format_and_then_without(scripted, kind):
    nullable = strict({"anyOf": [WHY, {"type": "null"}]}, ["why", "fit"])
    named = {"name": "output", "strict": True, "schema": nullable}
    key, beside, form = "response_format", {}, {"type": "json_schema", "json_schema": named}
    if kind in ("openai", "azure"):
        key, beside = "text", {"verbosity": "low"}
        form = {**beside, "format": {"type": "json_schema", **named}}
    elif kind == "anthropic":
        key, beside = "output_config", {"effort": "low"}
        form = {**beside, "format": {"type": "json_schema", "schema": strict(WHY, ["fit"])}}
    refusing = endpoint(scripted, kind, "freeform")
    extra = {key: beside} if beside else {}
    outcome = await ask(refusing, "hi", output_schema=SCHEMA, extra=extra)
    first, second = (request["body"] for request in scripted.requests())
    assert json.dumps(first[key]) == json.dumps(form)
    assert second.get(key, {}) == beside
    assert (outcome.text, outcome.notes) == ("ok", ["structured_output_refused"])


async def test_a_compatible_server_is_left_free_to_call_tools(scripted):
    server = endpoint(scripted, "openai-compatible")
    for may_call in (True, False):
        await ask(server, "hi", output_schema=SCHEMA, tools=(ADD,), may_call_tools=may_call)
    assert ["response_format" in each["body"] for each in scripted.requests()] == [False, True]


@pytest.mark.parametrize(
    ("schema", "openai", "anthropic"),
    [
        (holding(a={"type": "object"}), False, False),
        (holding(a={**holding(b=WHY), "additionalProperties": WHY}), False, False),
        (holding(a={}), False, False),
        (holding(a={"type": "array"}), False, False),
        (holding(a={"allOf": [WHY]}), False, False),
        (holding(a=WHY, b={"$ref": "#/properties/a"}), False, False),
        (holding(a={"type": "array", "items": {"$ref": "#"}}), True, False),
        (holding(**{f"p{n}": WHY for n in range(25)}), True, False),
        (holding(a={"enum": list(range(1001))}), False, True),
    ],
)
def test_a_schema_that_a_vendor_cannot_enforce_is_not_sent(schema, openai, anthropic):
    assert (bool(for_openai(schema)), bool(for_anthropic(schema))) == (openai, anthropic)
