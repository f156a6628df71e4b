"""What the engine costs: a fan-out ten times as long, and the time from one step to the next."""

import statistics
import sys
import time
from datetime import datetime
from itertools import pairwise
from typing import Any

from bench.processes import cpu_seconds
from bench.product import Product
from bench.report import machine, progress, spread, table

FEW, MANY, CHAINED = 100, 1000, 50
MOST_RATIO, MOST_GAP_MS = 13, 100

# A wait of no time does nothing, so all that is measured is the engine's.
FAN = [{"id": "each", "for_each": "{{run.items}}", "concurrency": 8, "wait": "{{item}}"}]
CHAIN = [
    {"id": f"s{n}", "needs": [f"s{n - 1}"] if n else [], "wait": 0} for n in range(CHAINED + 1)
]


def finished_run(product: Product, name: str, input: Any) -> Any:
    run = product.api("POST", f"/workflows/{name}/runs", {"input": input})
    while not run["finished_at"]:
        time.sleep(1)
        run = product.api("GET", f"/workflow-runs/{run['id']}")
    assert run["status"] == "succeeded", run["error"]
    return run


def seconds_between(start: str, end: str) -> float:
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()


def fan_out(product: Product, items: int) -> tuple[float, float]:
    """Seconds by the clock, and of the worker's and the database's CPU."""
    progress(f"{items} items")
    pids = [product.service(name).pid for name in ("worker", "postgres")]
    before = cpu_seconds(pids)
    run = finished_run(product, "fan", {"items": [0] * items})
    return seconds_between(run["started_at"], run["finished_at"]), cpu_seconds(pids) - before


def chain_ms(product: Product, until: str) -> list[float]:
    """From the end of each step to the next one's `started_at` or `finished_at`."""
    attempts = product.api("GET", "/workflow-attempts?workflow=chain")["results"][::-1]
    return [1000 * seconds_between(a["finished_at"], b[until]) for a, b in pairwise(attempts)]


def main() -> int:
    with Product() as product:
        product.start()
        product.api("PUT", "/workflows/fan", {"steps": FAN})
        product.api("PUT", "/workflows/chain", {"steps": CHAIN})
        fan_out(product, 20)  # to warm up
        finished_run(product, "chain", {})
        gaps, rounds = chain_ms(product, "started_at"), chain_ms(product, "finished_at")
        few, many = fan_out(product, FEW), fan_out(product, MANY)
    ratios = [of_many / of_few for of_few, of_many in zip(few, many, strict=True)]
    rows = [
        [name, *(f"{figure:.1f}" for figure in figures)]
        for name, *figures in zip(["Time, s", "CPU, s"], few, many, ratios, strict=True)
    ]
    chained = [["To the start of the next", spread(gaps)], ["To its end", spread(rounds)]]
    print(
        table(["", f"{FEW} items", f"{MANY:,} items", "Ratio"], rows),
        table(["From the end of a step", "ms"], chained),
        machine(),
        sep="\n\n",
    )
    return int(ratios[1] > MOST_RATIO or statistics.median(gaps) > MOST_GAP_MS)


if __name__ == "__main__":
    sys.exit(main())
