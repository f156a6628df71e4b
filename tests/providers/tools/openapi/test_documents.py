"""From a document to the names and schemas of its tools."""

import copy
import json
import random
import re

import pytest
from jsonschema import Draft202012Validator

from core.errors import Invalid
from providers.tools.openapi.catalogue import MAX_OPERATIONS, operations_in
from providers.tools.openapi.input_schema import MAX_SCHEMA_CHARS
from tests.support.openapi import body, document, parameter, ref, thing

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def operations(described):
    return operations_in(json.dumps(described).encode())


def schema_of(operation, schemas=None, path="/a", **more):
    [found] = operations(document({path: {"post": operation}}, schemas, **more))
    assert_sound(found.input_schema)
    return found.input_schema


def assert_sound(schema):
    Draft202012Validator.check_schema(schema)
    written = json.dumps(schema, ensure_ascii=False, allow_nan=False)
    assert len(written) <= MAX_SCHEMA_CHARS
    assert set(re.findall(r'"\$ref": "#/\$defs/([^"]+)"', written)) == set(schema.get("$defs", ()))
    assert all(re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name) for name in schema["properties"])


def fits(schema, **arguments):
    return Draft202012Validator(schema).is_valid(arguments)


def test_every_operation_gets_a_name_that_its_position_does_not_decide():
    paths = {
        "/parts/{id}": {"get": {}, "delete": {"deprecated": True}, "summary": "A part."},
        "/parts/id": {"get": {}},
        "/kits": {"get": {"operationId": "list"}, "put": {"operationId": "get_bins"}},
        "/bins": {"get": {}, "post": {"operationId": "list"}},
        "x-draft": {"get": {}},
    }
    found = {(each.method, each.path): each for each in operations(document(paths))}
    assert [each.name for each in found.values()] == [
        *("get_parts_id_2", "delete_parts_id", "get_parts_id"),
        *("list_get_kits", "get_bins", "get_bins_2", "list_post_bins"),
    ]
    assert found["DELETE", "/parts/{id}"].description == "Deprecated. A part."
    for each in operations(document(dict(reversed(paths.items())))):
        assert each.name == found[each.method, each.path].name


def test_parameters_and_body_merge_and_clashing_names_are_told_apart():
    shared = [parameter("id", "path"), parameter("limit", "query"), parameter("gone", "path")]
    own = [
        parameter("id", "query"),
        parameter("limit", "query", NUMBER, required=True, description="How many."),
        parameter("page[size]", "query"),
        parameter("page_size", "header"),
    ]
    post = {"parameters": own, "requestBody": body(thing("id", id=NUMBER, note=TEXT))}
    [found] = operations(document({"/a/{id}/{kind}": {"parameters": shared, "post": post}}))
    assert found.input_schema == {
        "type": "object",
        "properties": {
            **{"id": TEXT, "kind": TEXT, "limit": NUMBER | {"description": "How many."}},
            **{"query_id": TEXT, "query_page_size": TEXT, "page_size": TEXT},
            **{"body_id": NUMBER, "note": TEXT},
        },
        "required": ["id", "kind", "limit", "body_id"],
        "additionalProperties": False,
    }


def test_credentials_and_framing_are_never_arguments():
    headers = [
        "authorization",
        "Host",
        "Cookie",
        "X-HTTP-Method-Override",
        "X-Key",
        "X_Agentconsole_User",
        "A\r\nB",
        "Tag",
    ]
    parameters = [parameter(name, "header") for name in headers] + [parameter("key", "query")]
    schemes = {
        "header": {"type": "apiKey", "in": "header", "name": "x-key"},
        "query": {"type": "apiKey", "in": "query", "name": "key"},
    }
    schema = schema_of({"parameters": parameters}, components={"securitySchemes": schemes})
    assert list(schema["properties"]) == ["Tag"]


def test_schemas_that_refer_to_each_other_are_kept_and_no_others():
    schemas = {
        "Part": thing("name", name=TEXT, kits={"type": "array", "items": ref("Kit")}),
        "Kit": thing(parts={"type": "array", "items": ref("Part")}, loop=ref("Loop")),
        "Loop": ref("Loop"),
        "Unused": thing(a=TEXT),
    }
    schema = schema_of({"requestBody": body(ref("Part"))}, schemas)
    assert set(schema["$defs"]) == {"Part", "Kit"}
    assert fits(schema, name="a", kits=[{"parts": [{"name": "b", "kits": []}], "loop": 1}])
    assert not fits(schema, name="a", kits=[{"parts": [{"name": 7}]}])


def test_all_of_is_merged_without_what_is_read_only():
    schemas = {
        "Id": TEXT | {"readOnly": True},
        "Pet": thing("id", "name", id=ref("Id"), name=TEXT) | {"oneOf": [ref("Cat"), ref("Dog")]},
        "Cat": {"allOf": [ref("Pet"), thing("lives", lives=NUMBER, name={"maxLength": 3})]},
        "Dog": {"allOf": [ref("Pet"), thing(friend=ref("Cat"))]},
    }
    schema = schema_of({"requestBody": body(ref("Cat"))}, schemas)
    assert schema["properties"] == {"name": TEXT | {"maxLength": 3}, "lives": NUMBER}
    assert schema["required"] == ["name", "lives"]
    either = schema_of({"requestBody": body(ref("Pet"))}, schemas)
    assert fits(either, body={"name": "Rex", "friend": {"name": "Tom", "lives": 9}})


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (
            TEXT | {"nullable": True, "enum": ["a"]},
            {"type": ["string", "null"], "enum": ["a", None]},
        ),
        (
            {"type": ["integer", "null"], "const": 1},
            {"type": ["integer", "null"], "enum": [1, None]},
        ),
        ({"minimum": 1, "exclusiveMinimum": True}, {"exclusiveMinimum": 1}),
        ({"exclusiveMaximum": 5, "x-internal": True, "xml": {}}, {"exclusiveMaximum": 5}),
        ({"type": "array"}, {"type": "array", "items": {}}),
        (TEXT | {"enum": [1, True]}, TEXT | {"enum": ["1", "true"]}),
        (TEXT | {"pattern": r"\p{L}+"}, TEXT | {"description": r"Pattern: \p{L}+"}),
        ({"oneOf": [TEXT, {"nullable": True}]}, {"anyOf": [TEXT, {"type": "null"}]}),
        ({"$ref": "other.yaml#/Part", "description": "A\0 part."}, {"description": "A part."}),
    ],
)
def test_each_dialect_becomes_plain_json_schema(given, expected):
    assert schema_of({"requestBody": body(thing(a=given))})["properties"]["a"] == expected


def test_a_body_that_may_be_null_or_left_out_still_has_its_fields_on_top():
    optional = body({"anyOf": [ref("Part"), {"type": "null"}]}) | {"required": False}
    schema = schema_of({"requestBody": optional}, {"Part": thing("name", name=TEXT)})
    assert fits(schema) and fits(schema, name="a") and not fits(schema, name=1)


def test_a_schema_stays_within_its_size_and_keeps_what_is_nearest():
    wordy = TEXT | {"description": "word " * 200}
    web = {
        f"S{n}": thing(a=wordy, b=ref(f"S{(n + 1) % 500}"), c=ref(f"S{n * 2 % 500}"))
        for n in range(500)
    }
    schema = schema_of({"requestBody": body(ref("S1"))}, web)
    assert not fits(schema, b={"a": 1}) and {"type": "object"} in schema["$defs"].values()

    wide = schema_of({"requestBody": body(thing(**{f"f{n}": wordy for n in range(200)}))})
    assert len(wide["properties"]) == 200

    many = [parameter(f"p{n}", "query", required=n == 1999) for n in range(2000)]
    crowded = schema_of({"parameters": many})
    assert crowded["required"] == ["p1999"] and fits(crowded, p1999="a", p1998="not shown")


def test_yaml_holds_the_values_that_its_author_meant():
    source = """
    openapi: 3.1.0
    x-shared: &query {in: query, required: true}
    paths:
      /a:
        get:
          parameters:
            - {<<: *query, name: on, schema: {enum: [NO, yes, 2024-01-31, 010, 12:30, 1e3, =]}}
          responses: {200: {description: Done.}}
    """
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        [found] = operations_in(source.encode(encoding))
        choices = ["NO", "yes", "2024-01-31", "010", "12:30", 1000, "="]
        assert found.input_schema["properties"] == {"on": {"enum": choices}}
        assert found.input_schema["required"] == ["on"]


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
CROWD = document({f"/{n}": {"get": {}} for n in range(MAX_OPERATIONS + 1)})


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("", "does not give an OpenAPI document"),
        ("<!doctype html>\n<style>a: {b: c</style>", "does not give an OpenAPI document"),
        ('{"swagger": "1.2"}', "neither Swagger 2 nor OpenAPI 3"),
        ("openapi: 3.0.0\npaths: a: b", "not valid JSON or YAML (line 2)"),
        ("a: &a [*a]", "not valid JSON or YAML (line 1)"),
        ("[" * 100_000, "nested too deeply"),
        ("a: " + "[" * 500, "nested too deeply"),
        (ALIASES, "expands to more than"),
        (json.dumps(CROWD), "more than 5,000 operations"),
        (json.dumps(document({"/a": {"$ref": "a.yaml"}})), "Bundle them into one"),
    ],
    ids=lambda value: value[:20],
)
def test_a_document_that_cannot_be_used_is_refused_with_the_cause(source, cause):
    with pytest.raises(Invalid, match=re.escape(cause)):
        operations_in(source.encode())


def test_a_slip_anywhere_in_an_operation_costs_no_tool():
    part = thing("a", a={"type": "array", "items": ref("Part")}, b={"enum": [1], "minimum": 1})
    post = {
        "operationId": "add",
        "servers": [{"url": "/{v}", "variables": {"v": {"default": "v1"}}}],
        "parameters": [parameter("id", "path", style="label"), parameter("b", "body", ref("Part"))],
        "requestBody": body({"allOf": [ref("Part"), {"oneOf": [TEXT]}]}, encoding={"a": {}}),
    }
    slips = [None, True, -1, float("inf"), "x", "#/", [], [[]], [{}], {}, {"$ref": "#/paths"}]
    chance = random.Random(1)

    def places(node):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from places(node[key])

    for _ in range(150):
        own, schemas = copy.deepcopy((post, {"Part": part}))
        node, key = chance.choice([*places(own), *places(schemas)])
        node[key] = chance.choice(slips)
        described = document({"/a/{id}": {"post": own}}, schemas)
        if chance.random() < 0.3:
            described["swagger"] = described.pop("openapi").replace("3", "2")
        [found] = operations(described)
        assert_sound(found.input_schema)
