import argparse
import os
import statistics
import time

import django
import httpx2

from bench.product import Product
from bench.report import machine, progress, table

FEW = 10_000
PAGES = {
    "30 days by agent": ("admin", "/admin/"),
    "30 days by agent, as an author": ("author", "/admin/"),
    "30 days by person": ("admin", "/admin/?by=person"),
    "90 days by person": ("admin", "/admin/?by=person&days=90"),
    "The same as CSV": ("admin", "/admin/usage.csv?by=person&days=90"),
}


def median_ms(product: Product, username: str, url: str, requests: int) -> float:
    with httpx2.Client(base_url=product.url, trust_env=False, timeout=60) as browser:
        browser.get(product.sign_in_link(username))
        seconds = [
            browser.get(url).raise_for_status().elapsed.total_seconds() for _ in range(1 + requests)
        ]
    return 1000 * statistics.median(seconds[1:])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.overview")
    parser.add_argument("--runs", type=int, default=1_000_000)
    parser.add_argument("--requests", type=int, default=3)
    options = parser.parse_args()
    if options.runs <= FEW or options.requests < 1:
        parser.error(f"--runs must be above {FEW}, and --requests above 0")
    with Product() as product:
        product.start()
        os.environ.clear()
        os.environ.update(product.environment, DJANGO_SETTINGS_MODULE="agentconsole.settings")
        django.setup()
        from bench.overview.loading import load, prepare, tally

        prepare(product)
        columns = []
        for numbers in (range(FEW), range(FEW, options.runs)):
            progress(f"Loading {numbers.stop:,} runs")
            load(numbers)
            began = time.perf_counter()
            tally()
            progress(f"Tallied 90 days in {time.perf_counter() - began:.0f} s")
            columns.append([median_ms(product, *page, options.requests) for page in PAGES.values()])
    figures = zip(PAGES, *columns, strict=True)
    rows = [[page, f"{few:.0f}", f"{many:.0f}", f"{many / few:.1f}"] for page, few, many in figures]
    print(table(["", f"{FEW:,} runs, ms", f"{options.runs:,} runs, ms", "Ratio"], rows))
    print(f"\n{machine()}")


main()
