import pytest

from core.accounts.caller import Caller
from core.errors import Invalid
from core.parsing import parse_as
from knowledge.catalog.definition import Catalog, Field, SourceSpec
from knowledge.catalog.definition.checks import problems_in
from knowledge.catalog.definition.values import BadValue, from_json, to_json
from knowledge.catalog.scope import Budgets, Scope

ID = {"name": "id", "kind": "id"}
VENUES = {"name": "venues", "fields": [ID, {"name": "region", "kind": "text"}]}
WASTE = {
    "name": "waste",
    "fields": [
        ID,
        {"name": "venueId", "kind": "id"},
        {"name": "value", "kind": "money", "currency": "GBP", "capability": "costs"},
    ],
    "edges": [{"name": "venue", "field": "venueId", "target": "venues"}],
    "partitions": {"region": "venue.region"},
}


def catalog_with(**changes):
    return parse_as(Catalog, {"datasets": [VENUES, WASTE | changes]})


def test_a_sound_catalog_has_no_problems_and_reads_back():
    catalog = catalog_with(defaults=[{"field": "value", "op": "gt", "value": 0}])
    assert list(problems_in(catalog)) == []
    assert Catalog.model_validate(catalog.as_document()) == catalog


@pytest.mark.parametrize(
    ("changes", "path", "words"),
    [
        ({"name": "Venues"}, "name", "used twice"),
        ({"table": "waste"}, "edges[0].target", "one database"),
        ({"table": "waste", "writable": True}, "writable", "only read"),
        ({"table": "w", "embeddings": [{"name": "e", "fields": ["id"]}]}, "embeddings", "here"),
        ({"embeddings": [{"name": "e", "fields": ["value"]}]}, "embeddings[0].fields", "not text"),
        ({"key": "value"}, "key", "kind id"),
        ({"partitions": {"region": "venue.city"}}, "partitions.region", "no field “city”"),
        ({"partitions": {"region": "value"}}, "partitions.region", "kind money"),
        ({"edges": [{"name": "v", "field": "id", "target": "x"}]}, "edges[0].target", "venues"),
        ({"defaults": [{"field": "value", "op": "eq"}]}, "defaults[0].value", "needs"),
        ({"defaults": [{"field": "value", "op": "eq", "value": 1.5}]}, "defaults[0].value", "str"),
        ({"fields": [{"name": "xmin", "kind": "text"}]}, "fields[0].name", "PostgreSQL"),
    ],
)
def test_a_fault_is_named_by_its_path(changes, path, words):
    assert words in dict(problems_in(catalog_with(**changes)))[f"datasets[1].{path}"]


@pytest.mark.parametrize("zone", ["CET", "london", "../etc/passwd", ""])
def test_a_time_zone_is_one_that_both_python_and_postgresql_read_alike(zone):
    assert "timezone" in dict(problems_in(Catalog(timezone=zone)))


@pytest.mark.parametrize(
    "field",
    [{"kind": "money"}, {"kind": "enum"}, {"places": 2}, {"name": 'a"; --'}, {"colour": "red"}],
)
def test_a_field_has_just_what_its_kind_takes(field):
    with pytest.raises(Invalid, match=r"datasets\[1\].fields\[0\]"):
        catalog_with(fields=[ID | field])


def test_money_is_exact_and_is_never_rounded():
    pounds, yen = (Field(name="a", kind="money", currency=code) for code in ("GBP", "JPY"))
    large = "123456789012345678901234567890123456.10"
    assert to_json(pounds, from_json(pounds, large), Catalog()) == large
    assert to_json(pounds, from_json(pounds, 5), Catalog()) == "5.00"
    for field, value in [(pounds, "0.105"), (pounds, 0.1), (pounds, True), (yen, "1.5")]:
        with pytest.raises(BadValue):
            from_json(field, value)


def test_narrowing_never_widens():
    whole = Scope.whole(SourceSpec(1, "ops", "k", 1, catalog_with()), Caller(1, "a", "member"))
    narrow = whole.narrowed(
        capabilities=["waste"], partitions={"region": ["london"]}, budgets=Budgets(queries=5)
    )
    again = narrow.narrowed(
        capabilities=["waste", "costs"],
        partitions={"region": ["london", "north"], "other": ["x"]},
        budgets=Budgets(queries=9),
    )
    assert again == narrow == narrow.narrowed(partitions={"region": "*"})
    assert again.fingerprint == narrow.fingerprint != whole.fingerprint
    (waste,) = narrow.datasets()
    assert [field.name for field in narrow.fields(waste)] == ["id", "venueId"]
    assert narrow.edges(waste) == [] != whole.edges(waste)
    assert (whole.allowed("region"), whole.allowed("unheard of")) == (None, frozenset())
