import pytest
from django.core.exceptions import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from core.console.pairs import PairsField, pairs_of

field = PairsField()
words = st.sampled_from(
    ["a", "b.c", "true", "True", "7", "NaN", "", " x", "=", "[", "{{a}}", "é\r\n\u2028"]
)
values = st.recursive(
    words | st.none() | st.booleans() | st.integers() | st.just(0.5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=3),
)


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(words, values, max_size=3))
def test_any_settings_come_back_as_they_were_shown(extra):
    assert field.clean(field.prepare_value(extra).replace("\n", "\r\n")) == extra


@pytest.mark.parametrize(
    "typed",
    [
        "reasoning.effort = low\nstore = false",
        '\r\n  store: False \r\n\r\nreasoning.effort="low"',
        '{"reasoning": {"effort": "low"}, "store": false}',
    ],
)
def test_settings_are_read_as_people_type_them(typed):
    assert field.clean(typed) == {"reasoning": {"effort": "low"}, "store": False}


def test_lists_and_templates_need_no_brackets_or_quotes():
    typed = "stop[0] = The end\nrows[0].part = {{run.part}}\nrows[0].sizes[0] = 8"
    value = {"stop": ["The end"], "rows": [{"part": "{{run.part}}", "sizes": [8]}]}
    assert field.clean(typed) == value and field.prepare_value(value) == typed
    assert field.clean("a[10] = last\na[2] = first") == {"a": ["first", "last"]}


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("a[0] = 1\na.b = 2", "a second time"),
        ("a = 1\nseed", "line 2"),
        ("a = 1\na.b = 2", "a second time"),
        ('stop = ["x"', "out of place"),
        ('{"a": ', "not valid JSON"),
        ("a." * 2000 + "a = 1", "nested"),
    ],
)
def test_a_mistake_is_named(typed, cause):
    with pytest.raises(ValidationError, match=cause):
        field.clean(typed)


def test_objects_that_look_alike_give_different_pairs():
    assert list(pairs_of({"to": {"bank": 7}, "to.bank": "7", "cc": [{"a b": None}], "x": {}})) == [
        ("to.bank", "7"),
        ('"to.bank"', '"7"'),
        ("cc[0]", '{"a b": null}'),
        ("x", "{}"),
    ]


def test_a_long_name_is_not_repeated_and_long_text_is_not_refused(settings):
    settings.MAX_BODY_BYTES = 10
    assert list(pairs_of({"n" * 101: [1, 2], "text": '["longer than a body"]'})) == [
        ("n" * 101, "[1, 2]"),
        ("text", r'"[\"longer than a body\"]"'),
    ]
