"""Tables in another database of the test's own PostgreSQL, under a login of their own."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest
from psycopg.conninfo import make_conninfo
from psycopg.sql import SQL

from core.accounts.models import AuditEntry
from core.vault.models import Secret
from knowledge.catalog.models import Source
from knowledge.catalog.storage.outside import Unavailable
from knowledge.catalog.storage.reading import read
from tests.support.console import submit, words
from tests.support.outside_database import database_with_login
from tests.support.queries import aggregate, metric, predicate
from tests.support.sources import held, upload

PASSWORD = "tide-pool-51"
TABLES = """
    CREATE TYPE reason AS ENUM ('spoilage', 'damage');
    CREATE TABLE venues (code int PRIMARY KEY, "Name %s" text);
    CREATE TABLE waste_events (
        id bigint PRIMARY KEY, site int REFERENCES venues, at timestamp, cost numeric(8, 2),
        reason reason, tags text[]);
    CREATE TABLE lines (a int, b int);
    CREATE TABLE salaries (id int);
    COMMENT ON TABLE waste_events IS 'One write-off.';
    INSERT INTO venues VALUES (1, U&'Cafe\\0301');
    INSERT INTO waste_events VALUES (5, 1, '2026-07-14 07:20', 1.50, 'damage', '{a}');
    GRANT ALL ON venues, waste_events, lines TO till;
"""


@pytest.fixture(scope="module")
def url(django_db_setup):
    with database_with_login("till", TABLES, PASSWORD) as url:
        yield url


def test_tables_are_drafted_checked_and_only_read(admin, author, url):
    author.api("PUT", "/sources/ops", {"timezone": "Europe/London"})
    author.refused(403, "PUT", "/sources/ops/connection", {"url": url})
    admin.api("PUT", "/sources/ops/connection", {"url": url})
    assert author.listed("/sources/ops/tables") == [
        *("public.lines", "public.venues", "public.waste_events")
    ]
    assert "primary key" in author.refused(
        400, "POST", "/sources/ops/drafts", {"tables": ["lines"]}
    )
    draft = author.api("POST", "/sources/ops/drafts", {"tables": ["venues", "waste_events"]})
    events = draft["datasets"][1]
    assert events["description"] == "One write-off."
    assert events["edges"] == [{"name": "site", "field": "site", "target": "venues"}]
    author.api("PUT", "/sources/ops", draft)
    moment = datetime(2026, 7, 14, 6, 20, tzinfo=UTC)
    assert held("ops", "wasteEvents") == [("5", "1", moment, Decimal("1.5"), "damage", ["a"])]
    assert held("ops", "venues") == [("1", "Caf\u00e9")]

    spec = Source.objects.get().spec
    with pytest.raises(Unavailable, match="ReadOnly"):
        read(spec, spec.catalog.datasets[0], SQL("DELETE FROM waste_events RETURNING id"))
    assert upload(author, "/sources/ops/datasets/venues/rows", "code\n2").status_code == 409
    events["fields"][3] = {"name": "cost", "kind": "integer"}
    assert "fields[3].kind" in author.refused(400, "PUT", "/sources/ops", draft)
    events["table"] = "salaries"
    assert "no table public.salaries" in author.refused(400, "PUT", "/sources/ops", draft)

    shown = [admin.send("GET", "/sources/ops").text, list(AuditEntry.objects.values())]
    assert PASSWORD not in str([*shown, list(Secret.objects.values_list("envelope"))])
    admin.api("DELETE", "/sources/ops/connection")
    assert not Secret.objects.exists()
    with pytest.raises(Unavailable, match="no connection"):
        held("ops", "venues")


def test_a_bad_connection_string_is_refused_without_being_repeated(admin, url):
    admin.api("PUT", "/sources/ops", {})
    for bad in (
        f"mysql://till:{PASSWORD}@host/till",
        f"dbname=till password={PASSWORD}",
        f"{url} service=x",
        make_conninfo(url, dbname="missing"),
    ):
        assert PASSWORD not in admin.refused(400, "PUT", "/sources/ops/connection", {"url": bad})
    assert not Source.objects.get().address


@pytest.mark.full
def test_the_console_connects_and_adds_tables(admin, url):
    page = f"/admin/catalog/source/{admin.api('PUT', '/sources/ops', {})['id']}"
    tables = submit(admin, f"{page}/connect/", url=url)
    assert "public.waste_events" in words(tables) and PASSWORD not in tables.text
    assert "Added 1 dataset" in words(submit(admin, f"{page}/tables/", table="public.venues"))
    assert len(held("ops", "venues")) == 1


def test_a_query_means_the_same_in_an_outside_database(admin, url):
    admin.api("PUT", "/sources/ops", {"timezone": "Europe/London"})
    admin.api("PUT", "/sources/ops/connection", {"url": url})
    draft = admin.api("POST", "/sources/ops/drafts", {"tables": ["venues", "waste_events"]})
    admin.api("PUT", "/sources/ops", draft)
    name = f"site.{draft['datasets'][0]['fields'][1]['name']}"
    tests = [
        predicate(name, "eq", value="Caf\u00e9"),
        predicate("wasteEvents.tags", "contains", value="a"),
        predicate("wasteEvents.reason", "lt", value="spoilage"),  # not by the type's own order
    ]
    query = aggregate(
        metric("avg", "wasteEvents.cost"),
        dataset="wasteEvents",
        where={"kind": "and", "items": tests},
        dimensions=[{"kind": "timeBucket", "field": "wasteEvents.at", "grain": "day", "id": "d"}],
    )
    explained = admin.api("POST", "/sources/ops/explain_query", {"query": query})
    (row,) = admin.api("POST", "/sources/ops/run_query", {"query": query})["previewRows"]
    assert explained["cost"]["verdict"] == "ok"
    assert (row["d"]["start"], row["n"]) == ("2026-07-14", "1.500000000")
