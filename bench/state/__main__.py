"""200 namespaces, each written to and rendered, all at once."""

import asyncio
import os
import time

import django
import psycopg

from bench.product import Product
from bench.report import machine, table

NAMESPACES = 200
SET_UP = "CREATE TABLE t (n int);" + "".join(f"CREATE VIEW b_{n} AS TABLE t;" for n in range(3))


async def measure() -> str:
    from knowledge.state.installing import product_parameters  # these need the apps
    from knowledge.state.models import Namespace
    from knowledge.state.statements import execute, read_views

    spaces = [Namespace(name="b") for _ in range(NAMESPACES)]
    steps = {
        "First use": lambda space: execute(space, SET_UP),
        "A write": lambda space: execute(space, "INSERT INTO t VALUES (1)"),
        "Three views": lambda space: read_views(space, views=8, rows=20),
    }
    count = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() || '_state'"
    rows = []
    with psycopg.connect(**product_parameters(), autocommit=True) as observer:
        for name, step in steps.items():
            start, peak = time.perf_counter(), 0
            calls = asyncio.gather(*map(step, spaces))
            while not calls.done():
                [(connections,)] = observer.execute(count)
                peak = max(peak, connections)
                await asyncio.wait([calls], timeout=0.05)
            calls.result()
            rows.append([name, f"{1000 * (time.perf_counter() - start) / NAMESPACES:.1f}", peak])
    return table(["", "ms for each namespace", "Most connections"], rows)


if __name__ == "__main__":
    with Product() as product:
        product.start()
        os.environ.clear()
        os.environ.update(product.environment, DJANGO_SETTINGS_MODULE="agentconsole.settings")
        django.setup()
        print(asyncio.run(measure()), machine(), sep="\n\n")
