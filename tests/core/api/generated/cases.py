"""The requests that one operation is sent."""

import os
from contextlib import suppress
from copy import copy
from random import Random
from unittest import SkipTest
from urllib.parse import quote

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from tests.core.api.generated.bodies import QUERIES

EXAMPLES = int(os.environ.get("AGENTCONSOLE_TEST_EXAMPLES", "2"))
SEED = int(os.environ.get("AGENTCONSOLE_TEST_SEED", "0"))

AWKWARD = [
    *(None, True, 0, -1, 2**31, 2**63, 10**400, 0.5, 1e308, 1e-320, [], [[]], [None], {}, {"": {}}),
    *("", " ", "\0", "\ud800", "a\nb", "%s{", "²", "٣", "NaN", "1e999", "9" * 5000, "é" * 3000),
    *("/", "..", "a:b:c", "a@9999999999", "http://[", "0001-01-01T00:00+23:59", "9999-12-31"),
]


def cases_for(operation, path_values, good_body):
    """Schemathesis's valid and invalid requests, and good ones with one thing changed.

    Few generated bodies name real rows throughout, so the second kind reaches further.
    """
    random = Random(f"{SEED} {operation.label}")
    good_query = QUERIES.get(operation.path, {})

    def case(**parts):
        return operation.Case(**{"path_parameters": dict(path_values), "query": good_query} | parts)

    is_form = isinstance(good_body, dict) and "file" in good_body
    media_type = "multipart/form-data" if is_form else "application/json"
    good = {} if good_body is None else {"body": good_body, "media_type": media_type}
    yield case(**good)
    generated = []
    if operation.body or operation.query or operation.headers:
        for mode in GenerationMode:
            generated += _drawn(operation.as_strategy(mode, path_parameters=path_values), EXAMPLES)
    yield from generated
    texts = [value for value in AWKWARD if isinstance(value, str | int) and value != "\ud800"]
    for name in path_values:
        for value in _some(random, texts, (EXAMPLES + 3) // 4):
            yield case(**good, path_parameters=path_values | {name: _in_path(value)})
    names = [parameter.name for parameter in operation.query]
    for query in _some(random, [{name: text} for name in names for text in texts], EXAMPLES):
        yield case(**good, query=good_query | query)
    if good:
        changes = [(place, value) for place in _places(good_body) for value in AWKWARD]
        if is_form:
            changes = [((key,), str(text)) for key in good_body for text in texts]
        for place, value in _some(random, changes, 3 * EXAMPLES):
            yield case(**good | {"body": _with(good_body, place, value)})
        bodies = [each.body for each in generated if each.media_type == media_type]
        keys = [
            {key: value} for body in bodies if isinstance(body, dict) for key, value in body.items()
        ]
        for change in _some(random, keys, EXAMPLES) if isinstance(good_body, dict) else ():
            yield case(**good | {"body": good_body | change})


def _drawn(strategy, count):
    drawn = []

    @seed(SEED)
    @settings(
        max_examples=count,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def draw(case):
        drawn.append(case)

    with suppress(Unsatisfiable, SkipTest):  # nothing is invalid where any text will do
        draw()
    return drawn


def _some(random, choices, count):
    return random.sample(choices, min(count, len(choices)))


def _in_path(value):
    """Dots alone would be taken out of the address by the client."""
    return quote(str(value), safe="").replace(".", "%2E") or "%20"


def _places(value):
    yield ()
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from ((key, *place) for place in _places(value[key]))


def _with(body, place, value):
    if not place:
        return value
    changed = copy(body)
    changed[place[0]] = _with(body[place[0]], place[1:], value)
    return changed
