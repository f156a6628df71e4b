import json

from hypothesis import example, given, settings
from hypothesis import strategies as st

from core.parsing import parse_yaml
from core.yaml_writing import to_yaml
from tests.support.texts import JSON_VALUES, TEXTS


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.dictionaries(TEXTS, JSON_VALUES, max_size=3))
@example({"b": [" indented\n", {"c": [["\n\nlate\n\n"]]}], "a": "\ttab\nend \n ", "<<": 1e22})
def test_any_value_is_read_back_as_it_was_and_in_its_order(value):
    assert json.dumps(parse_yaml(to_yaml(value).encode())) == json.dumps(value)


def test_prose_is_a_block_and_words_that_older_parsers_misread_are_quoted():
    written = to_yaml({"description": "Grüße. \n\tBye\n", "tags": ["no", "1e3", "1:30", "plain"]})
    assert (
        written == 'description: |\n  Grüße. \n  \tBye\ntags:\n- "no"\n- "1e3"\n- "1:30"\n- plain\n'
    )
