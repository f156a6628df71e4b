import argparse
import os
import statistics
import sys
import time

import django
import httpx2

from bench.product import Product
from bench.report import machine, progress, table

FEW = 100
MAX_RATIO = 3
LIST = "/admin/agents/agent/"
PAGES = {
    "REST list, 50 rows": "/api/v1/agents?limit=50",
    "REST list, by tag and category": "/api/v1/agents?tag=even&category=router&limit=5",
    "REST list, searched": "/api/v1/agents?search=agent-00042",
    "Console list": LIST,
    "Console list, last page": LIST + "?p={last_page}",
    "Console list, searched": LIST + "?q=agent-00042",
    "Sub-agent picker, searched": LIST + "find/?search=agent-00042",
    "Chat page": "/chat/",
    "Chat picker, searched": "/chat/agents?search=agent-00042",
    "Runs list": "/admin/runs/run/",
    "Home": "/admin/",
}


def median_ms(browser: httpx2.Client, url: str, requests: int) -> float:
    seconds = []
    for _ in range(1 + requests):
        start = time.perf_counter()
        browser.get(url).raise_for_status()
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds[1:])


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.agents")
    parser.add_argument("--agents", type=int, default=10_000)
    parser.add_argument("--requests", type=int, default=9)
    options = parser.parse_args()
    if options.agents <= FEW or options.requests < 1:
        parser.error(f"--agents must be above {FEW}, and --requests above 0")
    with Product() as product, httpx2.Client(base_url=product.url, trust_env=False) as browser:
        product.start()
        os.environ.clear()
        os.environ.update(product.environment, DJANGO_SETTINGS_MODULE="agentconsole.settings")
        django.setup()
        from bench.agents.loading import load, prepare

        prepare(product)
        browser.get(product.sign_in_link("author"))
        columns = []
        for numbers in (range(FEW), range(FEW, options.agents)):
            progress(f"Loading {numbers.stop:,} agents")
            load(numbers)
            urls = [url.format(last_page=numbers.stop // 50) for url in PAGES.values()]
            columns.append([median_ms(browser, url, options.requests) for url in urls])
    figures = list(zip(PAGES, *columns, strict=True))
    rows = [[page, f"{few:.0f}", f"{many:.0f}", f"{many / few:.1f}"] for page, few, many in figures]
    print(table(["", f"{FEW} agents, ms", f"{options.agents:,} agents, ms", "Ratio"], rows))
    print(f"\n{machine()}")
    return any(many / few > MAX_RATIO for _, few, many in figures)


sys.exit(main())
