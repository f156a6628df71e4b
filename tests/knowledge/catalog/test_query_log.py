import csv
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from psycopg.sql import SQL

from knowledge.catalog.log import executing
from knowledge.catalog.log.tasks import forget_old_results
from knowledge.catalog.models import Grant, KeptResult
from knowledge.catalog.storage.reading import read
from tests.support.console import words
from tests.support.queries import ANCHOR, WEEKLY, add_rows, grant, records, stock

JULY = datetime(2026, 7, 8, tzinfo=UTC)


@pytest.fixture
def source(author, member):
    source = stock(author)
    grant(author, source, member, ["london"])
    return source


def run(person, query=WEEKLY):
    return person.api("POST", "/sources/ops/run_query", {"query": query, "anchor": ANCHOR})


def test_every_query_is_logged_for_its_asker_and_the_editors(
    source, author, member, outsider, monkeypatch
):
    def slowly(source, dataset, *statement):
        return read(source, dataset, SQL("SELECT pg_sleep(5)"), timeout_seconds=0.01)

    receipt = run(member)["executionReceipt"]
    run(author, {**WEEKLY, "from": "x" * 70_000})
    with monkeypatch.context() as patch:
        patch.setattr(executing, "read", slowly)
        member.refused(504, "POST", "/sources/ops/run_query", {"query": WEEKLY})

    failed, rejected, answered = author.api("GET", "/queries?source=ops")["results"]
    assert (failed["errors"][0]["code"], failed["receipt"]) == ("query_timeout", None)
    assert (rejected["status"], rejected["query"]) == ("rejected", None)
    assert (answered["query"], answered["anchor"]) == (WEEKLY, ANCHOR)
    assert (answered["user"], answered["receipt"], answered["row_count"]) == ("member", receipt, 2)
    assert answered["scope"] == {
        "capabilities": ["inventory"],
        "partitions": {"region": ["london"]},
    }
    assert member.listed("/queries", "status") == ["failed", "ok"]
    assert outsider.listed("/queries", "id") == []

    pages = "/admin/catalog/loggedquery"
    assert "from waste | where at inPrevious month" in words(author.browser.get(f"{pages}/"))
    assert "at most 64 KB" in words(author.browser.get(f"{pages}/{rejected['id']}/change/"))
    assert receipt in words(author.browser.get(f"{pages}/{answered['id']}/change/"))
    again = words(author.browser.post(f"{pages}/{answered['id']}/again/", follow=True))
    assert "5.00" in again and "75.00" not in again


def test_a_whole_result_is_what_was_given_unless_the_scope_is_narrower(source, author, member):
    def opened(person):
        whole = person.api("GET", f"/results/{receipt}")
        return [row["wasted"] for row in whole["rows"]], whole["recomputed"]

    receipt = run(author)["executionReceipt"]
    add_rows(source, "waste", [("7", JULY, Decimal(1), None, "soho", None)])
    forget_old_results()
    assert opened(author) == (["0.30", "75.00"], False)
    assert opened(member) == (["0.30", "6.00"], True)

    KeptResult.objects.update(created_at=datetime(2020, 1, 1, tzinfo=UTC))
    forget_old_results()
    assert opened(author) == (["0.30", "76.00"], True)

    Grant.objects.filter(user=member.user).delete()
    assert member.refused(404, "GET", f"/results/{receipt}") == member.refused(
        404, "GET", "/results/er_v1.none"
    )
    assert member.browser.get(f"/results/{receipt}").status_code == 404


def test_a_member_opens_and_downloads_every_row_as_text(source, member):
    add_rows(source, "venues", [("odd", "<b>Odd</b>", "london", None)])
    add_rows(source, "waste", [(f"w{n}", JULY, Decimal(-n), None, "odd", None) for n in range(30)])
    order = [{"by": "value", "dir": "desc"}]
    query = records("venue.name", "waste.value", "waste.at", order=order, take=100)
    receipt = run(member, query)["executionReceipt"]

    page = member.browser.get(f"/results/{receipt}")
    assert "34 rows" in words(page) and "2026-07-08 01:00:00 BST" in words(page)
    assert "&lt;b&gt;Odd" in page.text and "<b>" not in page.text
    download = member.browser.get(f"/api/v1/results/{receipt}/export")
    rows = list(csv.reader(download.content.decode("utf-8-sig").splitlines()))
    assert rows[0] == ["venue_name", "value (GBP)", "at"] and len(rows) == 35
    assert rows[1] == ["'=Soho", "1000.00", "2026-06-30T22:59:00Z"]
    assert rows[-1][:2] == ["<b>Odd</b>", "-29.00"]
