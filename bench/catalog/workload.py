"""A million write-offs at 40 venues over a year, and each question asked in both ways."""

from typing import Any

ANCHOR = "2027-01-01T00:00:00Z"
REGIONS = ["r0", "r1", "r2"]  # of four
REASONS = ["spoilage", "damage", "theft", "other"]
ID = {"name": "id", "kind": "id"}
CATALOG = {
    "timezone": "Europe/London",
    "datasets": [
        {
            "name": "venues",
            "fields": [ID, {"name": "name", "kind": "text"}, {"name": "region", "kind": "text"}],
            "partitions": {"region": "region"},
        },
        {
            "name": "waste",
            "fields": [
                ID,
                {"name": "at", "kind": "timestamp"},
                {"name": "value", "kind": "money", "currency": "GBP"},
                {"name": "reason", "kind": "enum", "values": REASONS},
                {"name": "site", "kind": "id"},
                {"name": "voided", "kind": "timestamp"},
            ],
            "edges": [{"name": "venue", "field": "site", "target": "venues"}],
            "defaults": [{"field": "voided", "op": "isNull"}],
            "partitions": {"region": "venue.region"},
        },
    ],
}
FILLING = [
    "SELECT setseed(0.5)",
    """INSERT INTO venues (id, name, region)
    SELECT 'v' || n, 'Venue ' || n, 'r' || mod(n, 4) FROM generate_series(0, 39) n""",
    """INSERT INTO waste (id, at, value, reason, site, voided)
    SELECT lpad(n::text, 7, '0'), timestamptz '2026-01-01Z' + n * interval '31.5 s', random() * 90,
        ('{spoilage,damage,theft,other}'::text[])[1 + floor(random() * 4)],
        'v' || floor(random() * 40), CASE WHEN random() < 0.02 THEN now() END
    FROM generate_series(1, 1000000) n""",
    "VACUUM ANALYZE venues, waste",
]


def _query(*dimensions: dict[str, str], **keys: Any) -> dict[str, Any]:
    metrics = [
        {"kind": "aggregate", "op": "count", "id": "events"},
        {"kind": "aggregate", "op": "avg", "field": "waste.value", "id": "mean"},
        {"kind": "aggregate", "op": "sum", "field": "waste.value", "id": "wasted"},
    ]
    query = {"version": "1", "mode": "aggregate", "from": "waste", "take": 1000, **keys}
    return {**query, "dimensions": list(dimensions), "metrics": metrics}


_ROWS = """count(*), avg(value), sum(value) FROM waste JOIN venues ON venues.id = site
    WHERE region IN ('r0', 'r1', 'r2') AND voided IS NULL"""
_YEAR = {"kind": "predicate", "field": "waste.at", "op": "inLast", "amount": 12, "unit": "month"}
CASES = {
    "One total": (_query(), f"SELECT {_ROWS}"),
    "By week, over the last year": (
        _query(
            {"kind": "timeBucket", "field": "waste.at", "grain": "week", "id": "w"}, where=_YEAR
        ),
        f"""SELECT date_trunc('week', at AT TIME ZONE 'Europe/London'), {_ROWS}
        AND at BETWEEN '2026-01-01Z' AND '2027-01-01Z' GROUP BY 1 ORDER BY 1""",
    ),
    "By reason and venue": (
        _query(
            {"kind": "field", "field": "waste.reason", "id": "reason"},
            {"kind": "field", "field": "venue.name", "id": "venue"},
        ),
        f"SELECT reason, name, {_ROWS} GROUP BY 1, 2 ORDER BY 1, 2",
    ),
}
