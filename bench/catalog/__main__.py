"""Aggregates over a million rows: `run_query` against SQL that was written by hand."""

import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import django

from bench.catalog.workload import ANCHOR, CASES, CATALOG, FILLING, REGIONS
from bench.product import Product
from bench.report import machine, progress, spread, table

ROUNDS = 9
MOST_RATIO = 1.2


def measure() -> tuple[str, float]:
    from django.db import connection  # these need the apps

    from core.accounts.models import User
    from knowledge.catalog.access import scope_for
    from knowledge.catalog.log.opening import open_result
    from knowledge.catalog.operations import OPERATIONS
    from knowledge.catalog.sources.services import save_source
    from knowledge.catalog.storage.tables import schema_of

    caller = User.objects.get(username="admin").caller
    source, _ = save_source(caller, "bench", CATALOG)
    cursor = connection.cursor()
    cursor.execute(f"SET search_path = {schema_of(source.spec)}, public")
    for statement in FILLING:
        cursor.execute(statement)

    def by_hand(sql: str) -> list[Any]:
        cursor.execute(sql)
        return cursor.fetchall()

    def asked(query: Any) -> Any:
        scope = scope_for(caller, "bench").narrowed(partitions={"region": REGIONS})
        return OPERATIONS["run_query"].perform(scope, {"query": query, "anchor": ANCHOR})

    rows, ratios = [], []
    for name, (query, sql) in CASES.items():
        progress(name)
        ours = open_result(caller, asked(query)["executionReceipt"]).result.rows
        totals = [str(row[-1]) for row in by_hand(sql)]
        assert totals and totals == [row["wasted"] for row in ours], f"{name}: the sums differ"
        pairs = [(timed(asked, query), timed(by_hand, sql)) for _ in range(ROUNDS)]
        ratios.append(statistics.median(one / other for one, other in pairs))
        rows.append([name, *map(spread, zip(*pairs, strict=True)), f"{ratios[-1]:.2f}"])
    return table(["", "`run_query`, ms", "By hand, ms", "Ratio"], rows), max(ratios)


def timed(function: Callable[[Any], Any], argument: Any) -> float:
    start = time.perf_counter()
    function(argument)
    return 1000 * (time.perf_counter() - start)


if __name__ == "__main__":
    with Product() as product:
        product.start()
        os.environ.clear()
        os.environ.update(product.environment, DJANGO_SETTINGS_MODULE="agentconsole.settings")
        django.setup()
        figures, worst = measure()
        print(figures, machine(), sep="\n\n")
    sys.exit(worst > MOST_RATIO)
