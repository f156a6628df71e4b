import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import Invalid, TooLarge
from core.parsing import parse_json, parse_yaml
from tests.support.excess import merges, nested

TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"))
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT, inner, max_size=4),
    max_leaves=12,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(VALUES)
def test_storable_json_is_parsed_unchanged(value):
    assert parse_json(json.dumps(value).encode()) == value


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, newline):
    yaml = "description: |\n  Grüße\n  again\n".replace("\n", newline)
    assert parse_yaml(yaml.encode(encoding)) == {"description": "Grüße\nagain\n"}
    assert parse_json(f'{{{newline}"a": "Grüße"}}'.encode(encoding)) == {"a": "Grüße"}


def test_yaml_words_and_dates_stay_text():
    assert parse_yaml(b"tags: [no, off, 2026-01-31]") == {"tags": ["no", "off", "2026-01-31"]}


def test_what_postgresql_cannot_store_is_dropped():
    assert parse_json(rb'{"a\u0000": ["b\u0000c\ud800"]}') == {"a": ["bc"]}


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[NaN]", b"[1e999]", b"\xff\xfe\xfd", b"[" * 100 + b"]" * 100, b"[" * 10**5],
)
def test_bad_json_is_refused(body):
    with pytest.raises(Invalid):
        parse_json(body)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"a: 1\nb: [", "line"),
        (b"a: 1\na: 2", "duplicate key"),
        (b"a: !!python/object:os.system x", "line 1"),
        (b"a: !!binary aGk=", "bytes"),
        (b"a: &a [*a]", "nested"),
        (b"a: caf\xe9 au lait", "not valid YAML"),
        (b"a: 1\n---\nb: 2", "another document"),
        (b"[" * 5000, "nested"),
        (b"a: !!bool maybe", "not valid YAML"),
        (b"a: !!int ''", "not valid YAML"),
        (b"a: !!omap [{b: 1}, {b: 2}]", "not valid YAML"),
        (b"a: 0x" + b"f" * 900, "1,000 digits"),
    ],
)
def test_bad_yaml_is_refused_with_its_cause(body, cause):
    with pytest.raises(Invalid, match=cause):
        parse_yaml(body)


def test_yaml_aliases_cannot_multiply_past_the_limit():
    levels = [f"a0: &a0 {'x' * 1000}"]
    levels += [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(TooLarge):
        parse_yaml("\n".join(levels).encode())


def test_merge_keys_work_but_cannot_multiply_past_the_limit():
    assert parse_yaml(b"a: &a {x: 1, y: 1}\nb: {<<: *a, y: 2}")["b"] == {"x": 1, "y": 2}
    with pytest.raises(TooLarge):
        parse_yaml(merges(levels=20).encode())


@pytest.mark.parametrize("parse", [parse_json, parse_yaml])
@pytest.mark.parametrize(
    ("most", "more"), [(nested(65), nested(66)), ("9" * 1000, "9" * 1001)], ids=["depth", "digits"]
)
def test_a_value_at_a_limit_is_taken(parse, most, more):
    assert parse(most.encode()) == json.loads(most)
    with pytest.raises(Invalid):
        parse(more.encode())
