import asyncio
import os
import random
import sys
import time
from dataclasses import dataclass

import django

from bench.processes import cpu_seconds
from bench.product import Product
from bench.report import machine, progress, table
from knowledge.chunking import embedded_text
from providers import local
from providers.calls import Connection

LEAST_RATIO = 0.8
SECTIONS = 30
VOCABULARY = (
    "pump valve bearing shaft seal pressure flow inspect replace tighten before after each shift "
    "the a of with and worn clean oil filter housing motor gauge reading above below limit"
)


@dataclass(frozen=True, slots=True)
class Cost:
    seconds: float
    cpu_seconds: float


def manual(sections: int, seed: int) -> bytes:
    """Markdown in which each section makes about one chunk."""
    pick, words = random.Random(seed).choices, VOCABULARY.split()

    def paragraph() -> str:
        return " ".join(f"{' '.join(pick(words, k=14)).capitalize()}." for _ in range(12))

    return "".join(f"# Step {n}\n\n{paragraph()}\n\n" for n in range(sections)).encode()


def index(product: Product, scope: str, files: list[bytes]) -> tuple[Cost, list[str]]:
    """From the first upload until all are ready. Also gives the texts that were embedded."""
    services = [product.service(name).pid for name in ("indexer", "postgres")]
    started, cpu_before = time.perf_counter(), cpu_seconds(services)
    forms = [{"file": (f"{number}.md", file)} for number, file in enumerate(files)]
    ids = [product.api("POST", "/documents", data={"scope": scope}, files=f)["id"] for f in forms]
    for id in reversed(ids):
        while (found := product.api("GET", f"/documents/{id}"))["status"] in ("queued", "indexing"):
            time.sleep(0.2)
        assert found["status"] == "ready" and not found["warnings"], found
    cost = Cost(time.perf_counter() - started, cpu_seconds(services) - cpu_before)
    pages = [product.api("GET", f"/documents/{id}/chunks?limit=500") for id in ids]
    assert not any(page["next"] for page in pages)
    return cost, [embedded_text(c["heading"], c["text"]) for p in pages for c in p["results"]]


def embed(texts: list[str]) -> Cost:
    """The same model with the same options, in this process, storing nothing."""
    model = local.InProcess(Connection("bare", "local"))
    started, cpu_before = time.perf_counter(), time.process_time()
    asyncio.run(model.embed(local.DEFAULT.api_name, texts))
    return Cost(time.perf_counter() - started, time.process_time() - cpu_before)


def main() -> int:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentconsole.settings")
    django.setup()  # which says where the model is kept
    workloads = {
        "One document": [manual(SECTIONS, 1)],
        "One ten times as long": [manual(10 * SECTIONS, 2)],
        "Documents of one chunk": [manual(1, seed) for seed in range(10, 10 + SECTIONS)],
    }
    rows, costs = [], []
    with Product() as product:
        embed(index(product.start(), "/warm-up", [manual(2, 3), manual(2, 4)])[1])
        for name, files in workloads.items():
            progress(name)
            ours, texts = index(product, f"/{name}", files)
            bare = embed(texts)
            costs.append((ours, bare))
            rates = [f"{len(texts) / cost.seconds:.1f}" for cost in (ours, bare)]
            rows.append([name, len(texts), *rates, *ratios(bare, ours)])
    header = ["", "Chunks", "Chunks a second", "Bare model", "Rate ÷ bare", "The same, by CPU"]
    print(table(header, rows))
    (short, _), (long, bare), _ = costs
    print("\nTen times as long: {} times the time, {} times the CPU.".format(*ratios(long, short)))
    print(machine())
    return int(bare.seconds / long.seconds < LEAST_RATIO)


def ratios(one: Cost, other: Cost) -> list[str]:
    return [f"{one.seconds / other.seconds:.2f}", f"{one.cpu_seconds / other.cpu_seconds:.2f}"]


if __name__ == "__main__":
    sys.exit(main())
