from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from core.errors import Forbidden
from knowledge.catalog.access import scope_for
from knowledge.catalog.models import LoggedQuery
from knowledge.catalog.operations import OPERATIONS
from knowledge.catalog.scope import Use
from tests.support.queries import (
    ANCHOR,
    WEEKLY,
    add_rows,
    aggregate,
    grant,
    metric,
    records,
    stock,
)


@pytest.fixture
def source(admin, member):
    source = stock(admin)
    grant(admin, source, member, ["london"])
    return source


def ask(person, operation, query=WEEKLY):
    return person.api("POST", f"/sources/ops/{operation}", {"query": query, "anchor": ANCHOR})


def wasted(answer):
    return [row["wasted"] for row in answer["previewRows"]]


def test_a_query_is_explained_and_then_run_under_the_scope(source, admin, member):
    explained, answer = ask(member, "explain_query"), ask(member, "run_query")

    assert explained["projection"] == (
        "from waste | where at inPrevious month | group week(at) | sum(value) as wasted"
        " | order week asc | take 10"
    )
    assert explained["pushdown"] == ["filter", "group", "aggregate", "order", "limit"]
    assert explained["cost"] == {"verdict": "ok", "estimatedRows": 5}
    assert explained["notes"] == [
        "scope filter applied: venues.region in ['london']",
        "default filter applied: waste.voided ne true",
        f"anchor: {ANCHOR} (inPrevious month = 2026-07-01 to 2026-07-31, Europe/London)",
    ]
    assert answer["schema"] == explained["resultSchema"]
    assert answer["schema"][1] == {"id": "wasted", "kind": "money", "currency": "GBP"}
    week = {"start": "2026-06-29", "endExclusive": "2026-07-06", "timezone": "Europe/London"}
    assert answer["previewRows"][0] == {"week": week, "wasted": "0.30"}
    assert wasted(answer) == ["0.30", "5.00"]
    assert LoggedQuery.objects.get().plan_hash == explained["effectivePlanHash"]
    assert wasted(ask(admin, "run_query")) == ["0.30", "75.00"]

    described = member.api("POST", "/sources/ops/describe_catalog", {"refs": ["inventory"]})
    assert [dataset["name"] for dataset in described["datasets"]] == ["venues", "waste"]
    assert described["scope"]["partitions"] == {"region": ["london"]}
    assert described["datasets"][1]["defaults"] == ["waste.voided ne true"]
    assert not any(word in str(described) for word in ("rent", "leases", "payroll", "employee"))


def test_a_receipt_runs_again_at_its_anchor_and_never_wider(source, admin, member):
    def again(person, receipt):
        return person.api("POST", "/sources/ops/run_receipt", {"receipt": receipt})

    narrow, wide = (ask(person, "run_query")["executionReceipt"] for person in (member, admin))
    secret = ask(admin, "run_query", aggregate(dataset="salaries"))["executionReceipt"]
    july = datetime(2026, 7, 8, tzinfo=UTC)
    add_rows(source, "waste", [("7", july, Decimal(1), None, "soho", None)])

    assert wasted(again(admin, wide)) == ["0.30", "76.00"]
    assert wasted(again(admin, narrow)) == wasted(again(member, wide)) == ["0.30", "6.00"]
    refused = again(member, secret)
    assert refused["errors"][0]["code"] == "receipt_out_of_scope"
    assert "salaries" not in str(refused)
    assert again(admin, wide[:-24] + narrow[-24:])["errors"][0]["code"] == "invalid_receipt"
    LoggedQuery.objects.update(anchor=july)
    assert again(admin, wide)["errors"][0]["code"] == "invalid_receipt"


def test_a_model_sees_a_preview_and_the_budget_pays_for_every_row(source, admin):
    add_rows(source, "venues", [(f"v{n}", "x" * 2001 * (n == 0), None, None) for n in range(30)])
    spent = []
    scope = replace(scope_for(admin.caller, "ops"), use=Use(spend=lambda *n: spent.append(n)))
    run = OPERATIONS["run_query"].perform

    answer = run(scope, {"query": records("venues.name", dataset="venues", take=25)})
    assert (len(answer["previewRows"]), answer["rowCount"]) == (20, 25)
    assert answer["previewTruncated"] and answer["hasMore"]
    assert answer["previewRows"][2] == {"name": "x" * 2000 + "…"}
    assert run(scope, {"query": aggregate(metric("sum", "waste.at"))})["status"] == "rejected"
    assert spent == [(1, 0), (0, 25)]

    with pytest.raises(Forbidden, match="expired"):
        run(scope.narrowed(expiry=datetime(2020, 1, 1, tzinfo=UTC)), {"query": WEEKLY})
    rehearsing = replace(scope, use=Use(is_rehearsal=True))
    with pytest.raises(Forbidden, match="writes and publishes nothing"):
        replace(OPERATIONS["run_query"], writes=True).perform(rehearsing, {"query": WEEKLY})
