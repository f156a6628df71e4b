"""A small catalog of kitchen waste, and short ways to write queries of it."""

from datetime import UTC, datetime
from decimal import Decimal

from knowledge.catalog.sources.grants import put_grant
from knowledge.catalog.sources.services import save_source
from knowledge.catalog.storage.rows import insert_rows
from knowledge.catalog.storage.tables import Table

ANCHOR = "2026-08-25T12:04:11Z"
CATALOG = {
    "timezone": "Europe/London",
    "datasets": [
        {
            "name": "venues",
            "capability": "inventory",
            "fields": [
                {"name": "id", "kind": "id"},
                {"name": "name", "kind": "text"},
                {"name": "region", "kind": "text"},
                {"name": "rent", "kind": "money", "currency": "EUR", "capability": "leases"},
            ],
            "partitions": {"region": "region"},
        },
        {
            "name": "waste",
            "capability": "inventory",
            "fields": [
                {"name": "id", "kind": "id"},
                {"name": "at", "kind": "timestamp"},
                {"name": "value", "kind": "money", "currency": "GBP"},
                {"name": "reason", "kind": "enum", "values": ["spoilage", "damage"]},
                {"name": "venueId", "kind": "id"},
                {"name": "voided", "kind": "boolean"},
            ],
            "edges": [{"name": "venue", "field": "venueId", "target": "venues"}],
            "defaults": [{"field": "voided", "op": "ne", "value": True}],
            "partitions": {"region": "venue.region"},
        },
        {
            "name": "salaries",
            "capability": "payroll",
            "fields": [{"name": "id", "kind": "id"}],
            "partitions": {"employee": "id"},
        },
    ],
}
VENUES = [("soho", "=Soho", "london", None), ("leeds", "Leeds", "north", None)]
WASTE = [
    ("1", datetime(2026, 6, 30, 22, 59, tzinfo=UTC), Decimal(1000), "damage", "soho", None),
    ("2", datetime(2026, 6, 30, 23, 30, tzinfo=UTC), Decimal("0.10"), "damage", "soho", None),
    ("3", datetime(2026, 7, 5, 22, 59, tzinfo=UTC), Decimal("0.20"), None, "soho", False),
    ("4", datetime(2026, 7, 5, 23, 0, tzinfo=UTC), Decimal(5), "spoilage", "soho", None),
    ("5", datetime(2026, 7, 7, 12, 0, tzinfo=UTC), Decimal(70), "spoilage", "leeds", None),
    ("6", datetime(2026, 7, 7, 12, 0, tzinfo=UTC), Decimal(9), "spoilage", "soho", True),
]


def stock(owner):
    """The source `ops`, with its rows."""
    source, _ = save_source(owner.caller, "ops", CATALOG)
    add_rows(source, "venues", VENUES)
    add_rows(source, "waste", WASTE)
    return source


def add_rows(source, dataset, rows):
    insert_rows(Table(source.spec, source.catalog.dataset(dataset)), rows)


def grant(owner, source, person, regions, capabilities=("inventory",)):
    reach = {"capabilities": list(capabilities), "partitions": {"region": regions}}
    put_grant(owner.caller, source, person.user.username, reach)


def predicate(field, op, **operands):
    return {"kind": "predicate", "field": field, "op": op, **operands}


def metric(op, field=None, id="n", **keys):
    return {"kind": "aggregate", "op": op, "id": id, **({"field": field} if field else {}), **keys}


def aggregate(*metrics, dataset="waste", **keys):
    query = {"version": "1", "mode": "aggregate", "from": dataset, "take": 10}
    return {**query, "metrics": list(metrics) or [metric("count")], **keys}


def records(*select, dataset="waste", **keys):
    query = {"version": "1", "mode": "records", "from": dataset, "take": 10, "order": []}
    return {**query, "select": list(select), **keys}


WEEKLY = aggregate(
    metric("sum", "waste.value", "wasted"),
    where=predicate("waste.at", "inPrevious", unit="month"),
    dimensions=[{"kind": "timeBucket", "field": "waste.at", "grain": "week", "id": "week"}],
    order=[{"by": "week", "dir": "asc"}],
)
