from types import SimpleNamespace

import pytest

from core.errors import Invalid
from providers.tools import checking

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
SLOW, WORD = "^(a|aa)+$", "a" * 40 + "!"


def mistakes(schema, values):
    return checking.mistakes_in(values, SimpleNamespace(name="look", input_schema=schema))


@pytest.mark.parametrize(
    ("schema", "values"),
    [
        ({"properties": {"a": {"pattern": SLOW}}}, {"a": WORD}),
        ({"properties": {"a": {"$schema": DRAFT_7, "pattern": SLOW}}}, {"a": WORD}),
        ({"unevaluatedProperties": False, "patternProperties": {SLOW: {}}}, {WORD: 1}),
        (
            {
                "$ref": "#/$defs/0",
                "$defs": {f"{n}": {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)}
                | {"40": {}},
            },
            {},
        ),
    ],
)
def test_no_schema_outlasts_the_deadline(schema, values, monkeypatch):
    monkeypatch.setattr(checking, "CHECK_SECONDS", 0.05)
    with pytest.raises(Invalid, match="the tool was not run"):
        mistakes(schema, values)


def test_a_schema_with_patterns_keeps_its_dialect_and_leaves_formats_alone():
    pair = {"items": [{"pattern": "^a"}, {"format": "date"}]}
    schema = {"$schema": DRAFT_7, "properties": {"pair": pair}}
    assert mistakes(schema, {"pair": ["b", "soon"]}) == ["$.pair[0]: 'b' does not match '^a'"]


def test_a_pattern_too_large_to_compile_is_left_to_the_server():
    assert mistakes({"properties": {"a": {"pattern": "(a{999}){99}"}}}, {"a": "b"}) == []
