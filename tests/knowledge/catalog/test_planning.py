import copy
import json
from dataclasses import replace
from datetime import datetime, timedelta

import jsonschema
import pytest

from core.accounts.caller import Caller
from knowledge.catalog.definition import Catalog, SourceSpec
from knowledge.catalog.operations import OPERATIONS
from knowledge.catalog.query import explaining
from knowledge.catalog.query.compiling import compile_plan
from knowledge.catalog.query.periods import span
from knowledge.catalog.query.planning import plan_query
from knowledge.catalog.query.rejections import Rejected
from knowledge.catalog.scope import Scope
from tests.support.queries import ANCHOR, CATALOG, WEEKLY, aggregate, metric, predicate, records

NOW = datetime.fromisoformat(ANCHOR)
SOURCE = SourceSpec(1, "ops", "key", 1, Catalog.model_validate(CATALOG))
WHOLE = Scope.whole(SOURCE, Caller(1, "admin", "admin"))
LONDON = WHOLE.narrowed(capabilities=["inventory"], partitions={"region": ["london"]})
ANY = predicate("waste.id", "isNotNull")
RATIO = {"kind": "ratio", "numerator": "a", "denominator": "b", "id": "r"}
MEANS = aggregate(
    metric("avg", "waste.value", "a", where={"kind": "not", "item": ANY}),
    metric("count", id="b"),
    RATIO,
    where={"kind": "or", "items": [predicate("venue.name", "in", values=["x"]), ANY]},
    having=predicate("r", "gt", value="0.000000001"),
)


def problems(query, scope=LONDON):
    with pytest.raises(Rejected) as rejected:
        plan_query(scope, query, NOW)
    return rejected.value.problems


def where(*test, **operands):
    return aggregate(where=predicate(*test, **operands))


def negated(times):
    return {"kind": "not", "item": negated(times - 1)} if times else ANY


def either(*items):
    return {"kind": "or", "items": list(items)}


def dimensions(count):
    return [{"kind": "field", "field": "waste.id", "id": f"d{n}"} for n in range(count)]


@pytest.mark.parametrize(
    ("query", "code", "path", "alternative"),
    [
        ("SELECT 1", "wrong_type", "", None),
        (aggregate(mode="rows"), "invalid_value", "/mode", "records"),
        (aggregate(**{"a/b": 1}), "unknown_key", "/a~1b", "having"),
        (aggregate(take=True), "wrong_type", "/take", None),
        (aggregate(dataset="wast"), "unknown_dataset", "/from", "waste"),
        (where("value", "isNull"), "unknown_field", "/where/field", "waste.value"),
        (where("venues.name", "isNull"), "unknown_field", "/where/field", "venue.name"),
        (where("waste.at", "inCurrent"), "missing_key", "/where/unit", "week"),
        (where("waste.value", "contains", value="1"), "invalid_operator", "/where/op", "gt"),
        (where("waste.value", "eq", value=0.1), "invalid_value", "/where/value", None),
        (where("waste.value", "eq", value="0.105"), "invalid_value", "/where/value", None),
        (where("waste.value", "eq", value=None), "invalid_value", "/where/value", "isNull"),
        (where("waste.reason", "in", values=["x"]), "invalid_value", "/where/values/0", "damage"),
        (
            aggregate(metric("sum", "waste.at")),
            "wrong_field_kind",
            "/metrics/0/field",
            "waste.value",
        ),
        (aggregate(metric("count"), metric("count")), "duplicate_output_id", "/metrics/1", None),
        (
            aggregate(metric("count", id="a"), RATIO),
            "unknown_metric",
            "/metrics/1/denominator",
            "a",
        ),
        (aggregate(having=ANY), "unknown_having_alias", "/having/field", "n"),
        (records("waste.id", order=[{"by": "x"}]), "unknown_order_alias", "/order/0/by", "id"),
    ],
)
def test_a_rejection_has_a_code_a_path_and_alternatives(query, code, path, alternative):
    (problem,) = problems(query)
    assert (problem.code, problem.path) == (code, path)
    assert alternative is None or alternative in problem.alternatives


def test_currencies_are_never_mixed():
    sums = metric("sum", "waste.value", "a"), metric("sum", "venue.rent", "b")
    assert problems(aggregate(*sums, RATIO), WHOLE)[0].code == "currency_mismatch"


def test_mistakes_come_together_and_cause_no_others():
    misshapen = aggregate(metric("median", "waste.value"), version=1, take=0, limit=5)
    assert {p.path for p in problems(misshapen)} == {"/version", "/take", "/limit", "/metrics/0/op"}
    misnamed = copy.deepcopy(MEANS) | {"order": [{"by": "r"}, {"by": "z"}]}
    misnamed["metrics"][0]["field"] = misnamed["where"]["items"][0]["field"] = "waste.nothing"
    paths = [problem.path for problem in problems(misnamed)]
    assert paths == ["/where/items/0/field", "/metrics/0/field", "/order/1/by"]


@pytest.mark.parametrize(
    ("most", "query"),
    [
        (1000, lambda n: aggregate(take=n)),
        (30, lambda n: aggregate(where=negated(n))),  # with the query and the predicate, 32
        (64, lambda n: aggregate(where=either(ANY, either(*[ANY] * (n - 1))))),
        (100, lambda n: where("waste.id", "in", values=["a"] * n)),
        (16, lambda n: aggregate(dimensions=dimensions(n))),
        (32, lambda n: aggregate(*(metric("count", id=f"m{m}") for m in range(n)))),
        (63, lambda n: where("venue.name", "eq", value="x" * 1024 * n)),
    ],
)
def test_each_limit_is_where_it_is_said_to_be(most, query):
    plan_query(LONDON, query(most), NOW)
    assert [problem.code for problem in problems(query(most + 1))] == ["limit_exceeded"]


@pytest.mark.parametrize(
    ("hidden", "query"),
    [
        ("salaries", lambda name: aggregate(dataset=name)),
        ("rent", lambda name: records(f"venue.{name}")),
        ("rent", lambda name: records("waste.id", order=[{"by": f"venue.{name}"}])),
        ("rent", lambda name: where(f"venue.{name}", "contains", value="x")),
    ],
)
def test_what_is_hidden_answers_as_what_does_not_exist(hidden, query):
    missing = str(problems(query("unicorn")))
    assert str(problems(query(hidden))).replace(hidden, "unicorn") == missing
    assert hidden not in missing


def test_filters_on_hidden_things_apply_and_are_not_named(db):
    document = copy.deepcopy(CATALOG)
    document["datasets"][0]["capability"] = document["datasets"][1]["fields"][5]["capability"] = "x"
    scope = replace(LONDON, source=replace(SOURCE, catalog=Catalog.model_validate(document)))
    plan = plan_query(scope, WEEKLY, NOW)
    said = str([explaining.notes(scope, plan), OPERATIONS["describe_catalog"].perform(scope, {})])
    assert plan.guard.limits and plan.guard.defaults
    assert "venues" not in said and "voided" not in said
    assert problems(records("venue.name"), scope)[0].code == "unknown_field"


def test_the_hash_follows_the_meaning_and_the_scope_but_not_the_anchor():
    def hashed(query=WEEKLY, scope=LONDON, anchor=NOW):
        return plan_query(scope, query, anchor).hash

    wrapped = WEEKLY | {"where": either(WEEKLY["where"]), "having": None}
    assert hashed() == hashed(wrapped) == hashed(anchor=NOW + timedelta(90))
    assert len({hashed(), hashed(scope=WHOLE), hashed(WEEKLY | {"take": 9})}) == 3


def test_no_value_or_output_id_is_in_the_statement():
    query = aggregate(
        metric("count", id="myId"), where=predicate("venue.name", "eq", value="e\u0301'")
    )
    statement = compile_plan(plan_query(LONDON, query, NOW))
    assert not any(word in statement.text.as_string() for word in ("'", "london", "myId"))
    assert "é'" in statement.params.values()


@pytest.mark.parametrize(
    ("anchor", "unit", "start"),
    [
        ("2026-03-31T11:00Z", "month", "2026-02-28T12:00Z"),  # clamped, at the same local time
        ("2026-03-30T00:30Z", "day", "2026-03-29T01:00Z"),  # 01:30 was skipped
        ("2026-10-26T01:30Z", "day", "2026-10-25T00:30Z"),  # 01:30 came twice
    ],
)
def test_in_last_steps_back_in_local_time(anchor, unit, start):
    found, _ = span("inLast", unit, 1, datetime.fromisoformat(anchor), WHOLE.catalog)
    assert found == datetime.fromisoformat(start)


def variants(value):
    """The value with each part in turn left out, or replaced by something else."""
    yield from (None, True, 1.5, -1, "", "x", [], [None], {}, {"kind": []})
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            shorter = copy.copy(value)
            del shorter[key]
            yield shorter
            for variant in variants(value[key]):
                changed = copy.copy(value)
                changed[key] = variant
                yield changed


def test_any_broken_query_is_planned_or_rejected():
    outcomes = set()
    listing = records("waste.id", {"field": "venue.name", "id": "v"}, order=[{"by": "v"}])
    for query in [*variants(WEEKLY), *variants(MEANS), *variants(listing)]:
        try:
            plan = plan_query(LONDON, query, NOW)
            assert compile_plan(plan) and explaining.projection(plan)
            outcomes.add("planned")
        except Rejected:
            outcomes.add("rejected")
    assert outcomes == {"planned", "rejected"}


@pytest.mark.parametrize(
    ("arguments", "path"),
    [
        ({}, "/query"),
        ({"query": WEEKLY, "sql": "x"}, "/sql"),
        ({"query": WEEKLY, "source": "other"}, "/source"),
        ({"query": WEEKLY, "anchor": "2026-08-25T12:00:00"}, "/anchor"),
        ({"query": WEEKLY, "anchor": "0001-01-01T00:00:00+05:00"}, "/anchor"),
        ({"query": WEEKLY, "anchor": 2026}, "/anchor"),
    ],
)
def test_bad_arguments_are_rejected_too(arguments, path):
    assert OPERATIONS["run_query"].perform(LONDON, arguments)["errors"][0]["path"] == path


def test_the_schema_that_a_model_reads_admits_queries_and_has_no_references():
    schema = OPERATIONS["run_query"].input_schema
    for query in (WEEKLY, MEANS, records("waste.id", {"field": "venue.name"})):
        jsonschema.validate({"query": query, "anchor": ANCHOR}, schema)
    assert "$ref" not in json.dumps([each.input_schema for each in OPERATIONS.values()])
