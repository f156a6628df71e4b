"""Sources, their rows and their grants, through the API."""

import io
from copy import deepcopy
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from django.db import connection
from django.test import Client
from psycopg.errors import ReadOnlySqlTransaction
from psycopg.sql import SQL

from core.accounts.models import AuditEntry
from core.errors import Forbidden, NotFound
from knowledge.catalog.access import scope_for
from knowledge.catalog.models import Source
from knowledge.catalog.storage.reading import QueryTimeout, read
from knowledge.catalog.storage.tables import Table
from tests.support.sources import held, upload

WASTE = {
    "name": "waste",
    "capability": "inventory",
    "fields": [
        {"name": "id", "kind": "id"},
        {"name": "value", "kind": "money", "currency": "GBP"},
        {"name": "region", "kind": "text"},
    ],
    "partitions": {"region": "region"},
}
ROWS = "/sources/ops/datasets/waste/rows"
STORED = [("007", Decimal("1.50"), "london"), ("8", None, "a\\N\tb\nc")]


@pytest.fixture
def ops(author):
    author.api("PUT", "/sources/ops", {"datasets": [WASTE]})
    assert (
        upload(author, ROWS, 'id,value,region\n007,1.5,london\n8,,"a\\N\tb\nc"').json()["rows"] == 2
    )


def with_field(at, **changes):
    dataset = deepcopy(WASTE) | {"partitions": {}}
    field = dataset["fields"][at] | changes
    dataset["fields"][at] = {key: value for key, value in field.items() if value is not None}
    return {"datasets": [dataset]}


def test_a_catalog_is_versioned_audited_and_can_be_sent_back(author):
    yaml = {"content_type": "application/yaml"}
    faulty = "datasets:\n  - name: a\n    fields:\n      - {name: id, kind: idd}"
    assert "(line 4)" in author.refused(400, "PUT", "/sources/ops", raw=faulty, **yaml)
    first = author.api("PUT", "/sources/ops", {"datasets": [WASTE], "organization": "meridian"})
    assert author.api("PUT", "/sources/ops", first) == first
    assert author.api("PUT", "/sources/ops", first | {"week_start": "sunday"})["version"] == 2
    assert author.listed("/sources/ops/versions", "number") == [2, 1]
    assert AuditEntry.objects.filter(kind="source", actor="author", changes__version=[1, 2])
    stale = Client(headers={"Authorization": f"Bearer {author.token}", "If-Match": '"1"'})
    assert stale.put("/api/v1/sources/ops", first, "application/json").status_code == 409
    key = Source.objects.get().key
    author.api("DELETE", "/sources/ops")
    with connection.cursor() as cursor:
        cursor.execute("SELECT to_regnamespace(%s)", [f"source_{key}"])
        assert cursor.fetchone() == (None,)


def test_rows_go_in_whole_or_not_at_all(author, ops):
    clash = "id,value,region\n9,1,x\n8,2,y\n"
    assert "Row 3, column “id”, “8”" in upload(author, ROWS, clash).json()["error"]["message"]
    preview = upload(author, f"{ROWS}/preview", clash).json()
    assert [(problem["row"], problem["column"]) for problem in preview["problems"]] == [(3, "id")]
    assert [column["kind"] for column in preview["columns"]] == ["id", "money", "text"]
    for spoilt in ("id,value,region\n1,x,y", "id,value,region\n"):
        assert upload(author, ROWS, spoilt, replace="true").status_code == 400
    assert held("ops", "waste") == STORED
    assert upload(author, ROWS, clash, replace="true").status_code == 201
    assert author.api("GET", "/sources/ops/datasets")["results"] == [{"name": "waste", "rows": 2}]
    assert [row[0] for row in held("ops", "waste")] == ["8", "9"]
    author.api("DELETE", ROWS)
    assert held("ops", "waste") == []


def test_parquet_is_drafted_and_loaded_with_its_types(author):
    import pyarrow
    import pyarrow.parquet

    moment, exact = datetime(2026, 7, 14, 6, 20, tzinfo=UTC), Decimal("12345678901234567.125")
    columns = {
        "id": [1, 2],
        "at": pyarrow.array([moment, None], pyarrow.timestamp("ns", "Asia/Tokyo")),
        "amount": [exact, None],
        "share": pyarrow.array([0.1, float("nan")], pyarrow.float32()),
        "paid": [False, True],
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), file := io.BytesIO())
    author.api("PUT", "/sources/ops", {})
    draft = upload(author, "/sources/ops/drafts", file.getvalue(), "waste.parquet").json()
    author.api("PUT", "/sources/ops", draft)
    assert upload(author, ROWS, file.getvalue()).json() == {"rows": 2, "sheet": "", "notes": []}
    assert held("ops", "waste") == [
        ("1", moment, exact, Decimal("0.1"), False),
        ("2", None, None, None, True),
    ]


def test_a_change_that_would_lose_values_is_refused(author, ops):
    for catalog in [
        {"datasets": []},
        with_field(1, name="cost"),
        with_field(1, places=0),
        with_field(1, currency="EUR"),
        with_field(1, required=True),
        with_field(0, kind="integer"),
        with_field(2, kind="date"),
        with_field(2, kind="enum", values=["london"]),
    ]:
        assert "?discard=waste" in author.refused(409, "PUT", "/sources/ops", catalog)
    assert held("ops", "waste") == STORED and Source.objects.get().version == 1
    author.api("PUT", "/sources/ops?discard=waste.value", with_field(1, currency="EUR"))
    assert [row[1] for row in held("ops", "waste")] == [None, None]


def test_renaming_widening_and_a_new_key_keep_the_rows(author, ops):
    catalog = with_field(1, name="cost", was="value", places=4)
    (dataset,) = catalog["datasets"]
    dataset |= {"name": "losses", "was": "waste", "key": "region"}
    dataset["fields"][2]["kind"] = "id"
    dataset["fields"].append({"name": "value", "kind": "text"})
    for _ in range(2):
        assert author.api("PUT", "/sources/ops", catalog)["version"] == 2
        assert sorted(held("ops", "losses")) == [(*row, None) for row in STORED]
    again = upload(author, "/sources/ops/datasets/losses/rows", "id,region\n,leeds\n007,york")
    assert again.status_code == 201


def test_a_scope_is_what_the_grant_names_and_no_more(author, member, admin, ops):
    path = "/sources/ops/grants/member"
    with pytest.raises(NotFound):
        scope_for(member.caller, "ops")
    for grant, capabilities, regions in [
        ({}, set(), set()),
        ({"capabilities": "*", "partitions": {"region": []}}, {"inventory"}, set()),
        ({"capabilities": ["inventory"], "partitions": {"region": ["a"]}}, {"inventory"}, {"a"}),
        ({"partitions": {"region": "*"}}, set(), None),
    ]:
        assert author.api("PUT", path, author.api("PUT", path, grant)) == author.api("GET", path)
        scope = scope_for(member.caller, "ops")
        assert (scope.capabilities, scope.allowed("region")) == (capabilities, regions)
    assert "inventory" in author.refused(400, "PUT", path, {"capabilities": ["payroll"]})
    author.refused(400, "PUT", path, {"partitions": {"region": "london"}})
    author.api("PUT", path, {"capabilities": "*", "expires_at": "2020-01-01T00:00:00Z"})
    member.refused(404, "GET", "/sources/ops")

    assert scope_for(author.caller, "ops").reach() == scope_for(admin.caller, "ops").reach()
    author.api("DELETE", "/sources/ops/grants/author")
    with pytest.raises(Forbidden):
        scope_for(author.caller, "ops")


def test_only_editors_read_or_change_what_lies_below_a_source(author, outsider, ops):
    below = ["versions", "grants", "grants/author", "datasets", "tables"]
    for status in (404, 403):
        for path in below:
            outsider.refused(status, "GET", f"/sources/ops/{path}")
        for path in (ROWS, f"{ROWS}/preview", "/sources/ops/drafts"):
            assert upload(outsider, path, "id\n1").status_code == status
        for path in ("/sources/ops", ROWS, "/sources/ops/grants/author"):
            outsider.refused(status, "DELETE", path)
        outsider.refused(status, "PUT", "/sources/ops/grants/outsider", {"capabilities": "*"})
        outsider.refused(409 if status == 404 else 403, "PUT", "/sources/ops", {})
        author.api("PUT", "/sources/ops/grants/outsider", {})
    author.refused(404, "GET", "/sources/a%00b/datasets")
    assert "waste" not in outsider.send("GET", "/sources/ops").text


def test_a_read_cannot_write_or_outstay_its_timeout(author):
    author.api("PUT", "/sources/ops", {"datasets": [WASTE]})
    spec = Source.objects.get().spec
    (waste,) = spec.catalog.datasets
    with pytest.raises(ReadOnlySqlTransaction):
        read(spec, waste, SQL("DELETE FROM {}").format(Table(spec, waste).name))
    with pytest.raises(QueryTimeout):
        read(spec, waste, SQL("SELECT pg_sleep(5)"), timeout_seconds=0.02)
    assert read(spec, waste, SQL("""SELECT '["a"]'::jsonb, %s"""), [1]) == [(["a"], 1)]
    author.api("DELETE", "/sources/ops")
