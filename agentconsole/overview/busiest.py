"""The days of the busiest few names, and of all the rest together, without reading each name's."""

from dataclasses import replace
from datetime import date

from django.db.models import OuterRef, Subquery, TextField
from django.db.models.expressions import RawSQL
from django.db.models.lookups import Exact

from agentconsole.overview.adding import Source, Sql, merged, totals, union
from agentconsole.overview.figures import FIELDS, SUMMED, Figures
from agentconsole.overview.scope import Scope
from agentconsole.overview.sources import COLUMNS

# By day and name. "" is no agent, or nobody. None is all the names that are not listed.
Daily = dict[tuple[date, str | None], Figures]

# A row that counts the names, then the days. The loose sources are read once for both.
_BUSIEST = """
    WITH loose AS MATERIALIZED ({loose}),
    ranked AS (
        SELECT name, count(*) OVER () AS names
        FROM (SELECT name, runs, known_cost_usd FROM loose {shared_period}) AS parts
        GROUP BY name
        ORDER BY coalesce(sum(runs), 0) DESC, coalesce(sum(known_cost_usd), 0) DESC,
            name COLLATE "C"
        LIMIT %s),
    days AS (
        SELECT ranked.name, day, {fields} FROM loose LEFT JOIN ranked USING (name) {shared_days})
    SELECT coalesce(max(names), 0), NULL, NULL, {nothing} FROM ranked
    UNION ALL
    SELECT NULL, day, name COLLATE "C", {totals} FROM days GROUP BY 2, 3
    ORDER BY 1, 2, 3 NULLS FIRST
"""
# The rest is each day's whole, less the listed. OFFSET has each name sought by an index.
_SHARED_DAYS = """(
    WITH listed AS (SELECT name, parts.* FROM ranked, LATERAL ({listed} OFFSET 0) AS parts)
    SELECT * FROM listed
    UNION ALL SELECT NULL, * FROM ({whole}) AS whole
    UNION ALL SELECT NULL, day, {negated} FROM listed)
"""


def busiest(scope: Scope, top: int) -> tuple[Daily, int]:
    """Also counts the names."""
    (names, *_), *days = _statement(scope, top).rows()
    return {(row[1], row[2]): Figures(*row[3:]) for row in days}, names


def _statement(scope: Scope, top: int) -> Sql:
    loose = union(scope.loose, {"day": "day", "name": scope.name}, FIELDS)
    if scope.by != "agent":  # a day has nearly as many agents as rows
        loose = merged(loose, "day", "name")
    period = union(scope.shared_period(), {"name": scope.name}, ["runs", "known_cost_usd"])
    days = _shared_days(scope) if scope.shares else Sql("", [])
    text = _BUSIEST.format(
        loose=loose.text,
        shared_period=period.text and f"UNION ALL {period.text}",
        shared_days=days.text and f"UNION ALL {days.text}",
        fields=", ".join(FIELDS),
        nothing=", ".join("0" for _ in FIELDS),
        totals=totals(),
    )
    return Sql(text, [*loose.parameters, *period.parameters, top, *days.parameters])


def _shared_days(scope: Scope) -> Sql:
    listed = union(_listed_in_shares(scope), {"day": "day"}, FIELDS)
    whole = union([_whole_of_shares(scope)], {"day": "day"}, FIELDS)
    negated = ", ".join(f"-{name}" if name in SUMMED else "NULL" for name in FIELDS)
    text = _SHARED_DAYS.format(listed=listed.text, whole=whole.text, negated=negated)
    return Sql(text, [*listed.parameters, *whole.parameters])


def _whole_of_shares(scope: Scope) -> Source:
    """Each day's total, but with the slowest run of those not listed, which an index finds."""
    named, whole = scope.subtotals(scope.by), scope.subtotals("model")
    same = {column: OuterRef(column) for column in ("share", "day", "model")}
    others = named.rows.filter(**same).alias(name=scope.name)
    others = others.exclude(name__in=RawSQL("SELECT name FROM ranked", []))
    slowest = Subquery(others.order_by("-slowest_seconds").values("slowest_seconds")[:1])
    return replace(whole, measures={**whole.measures, "slowest_seconds": slowest})


def _listed_in_shares(scope: Scope) -> list[Source]:
    """The subtotals of one row of `ranked`."""
    subtotals, name = scope.subtotals(scope.by), RawSQL("ranked.name", [], TextField())
    nobody = [subtotals.where(Exact(name, ""), user=None)] if scope.by == "person" else []
    return [subtotals.where(**{COLUMNS[scope.by]: name}), *nobody]
