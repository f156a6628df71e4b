import asyncio
import os
import random
import sys
import time
import uuid
from dataclasses import astuple, dataclass
from datetime import datetime
from itertools import chain, count
from typing import Any

import django
import httpx2

from bench.processes import cpu_seconds
from bench.product import Product
from bench.report import machine, progress, table
from knowledge.chunking import embedded_text
from providers import local
from providers.calls import Connection

LEAST_RATIO = 0.8
SECTIONS = 30
DOCUMENTS_AT_ONCE = 2  # as in the indexing worker
VOCABULARY = (
    "pump valve bearing shaft seal pressure flow inspect replace tighten before after each shift "
    "the a of with and worn clean oil filter housing motor gauge reading above below limit"
)

Files = list[bytes]


@dataclass(frozen=True, slots=True)
class Cost:
    chunks: int
    seconds: float
    cpu_seconds: float

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*map(sum, zip(astuple(self), astuple(other), strict=True)))


def manual(sections: int, seed: int) -> bytes:
    """Markdown in which each section makes about one chunk."""
    pick, words = random.Random(seed).choices, VOCABULARY.split()

    def paragraph() -> str:
        return " ".join(f"{' '.join(pick(words, k=14)).capitalize()}." for _ in range(12))

    return "".join(f"# Step {n}\n\n{paragraph()}\n\n" for n in range(sections)).encode()


def index(product: Product, api: httpx2.Client, files: Files) -> tuple[Cost, list[list[str]]]:
    """From the first upload until the last job ends. Also gives the texts that were embedded."""

    def get(path: str) -> Any:
        return api.get(path).raise_for_status().json()

    def upload(file: bytes) -> str:
        form = {"file": (f"{uuid.uuid4()}.md", file)}
        response = api.post("/documents", data={"scope": "/manuals"}, files=form)
        return str(response.raise_for_status().json()["id"])

    services = [product.service(name).pid for name in ("web", "indexer", "postgres", "redis")]
    cpu_before, started = cpu_seconds(services), time.time()
    ids = [upload(file) for file in files]
    # Asking costs CPU, so it asks seldom, and takes the time from the journal.
    # “running” comes twice, since a job may start between two questions.
    while any(
        get(f"/jobs?status={status}&limit=1")["results"]
        for status in ("running", "queued", "running")
    ):
        time.sleep(0.5)
    cpu = cpu_seconds(services) - cpu_before
    jobs = get(f"/jobs?limit={len(ids)}")["results"]
    ended = max(datetime.fromisoformat(job["finished_at"]) for job in jobs)
    for id in ids:
        found = get(f"/documents/{id}")
        assert found["status"] == "ready" and not found["warnings"], found
    pages = [get(f"/documents/{id}/chunks?limit=500") for id in ids]
    assert not any(page["next"] for page in pages)
    texts = [[embedded_text(c["heading"], c["text"]) for c in page["results"]] for page in pages]
    return Cost(sum(map(len, texts)), ended.timestamp() - started, cpu), texts


def embed(documents: list[list[str]]) -> Cost:
    """The same model and options, in this process, storing nothing."""
    model = local.InProcess(Connection("bare", "local"))

    async def side_by_side() -> None:
        shares = [documents[start::DOCUMENTS_AT_ONCE] for start in range(DOCUMENTS_AT_ONCE)]
        await asyncio.gather(
            *(model.embed(local.DEFAULT.api_name, [*chain(*share)]) for share in shares)
        )

    started, cpu_before = time.perf_counter(), time.process_time()
    asyncio.run(side_by_side())
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu_before
    return Cost(sum(map(len, documents)), seconds, cpu)


def measure(product: Product, api: httpx2.Client, rounds: list[Files]) -> tuple[Cost, Cost]:
    """Ours and the bare model's. They take turns, since a machine's speed drifts."""
    ours = bare = Cost(0, 0, 0)
    for files in rounds:
        cost, texts = index(product, api, files)
        ours, bare = ours + cost, bare + embed(texts)
    return ours, bare


def main() -> int:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentconsole.settings")
    django.setup()  # which says where the model is kept
    seeds = count()

    def files(number: int, sections: int) -> Files:
        return [manual(sections, next(seeds)) for _ in range(number)]

    workloads = {
        "A document of 30 chunks": [files(1, SECTIONS) for _ in range(5)],
        "One ten times as long": [files(1, 10 * SECTIONS)],
        "30 documents of one chunk": [files(SECTIONS, 1) for _ in range(2)],
    }
    rows, costs = [], []
    with Product() as product, client_of(product.start()) as api:
        measure(product, api, [files(2 * DOCUMENTS_AT_ONCE, 2)])  # to warm up
        for name, rounds in workloads.items():
            progress(name)
            ours, bare = measure(product, api, rounds)
            costs.append((ours, bare))
            rates = [f"{cost.chunks / cost.seconds:.1f}" for cost in (ours, bare)]
            rows.append([name, ours.chunks, *rates, *ratios(bare, ours)])
    header = ["", "Chunks", "Chunks a second", "Bare model", "Rate ÷ bare", "The same, by CPU"]
    print(table(header, rows))
    (short, _), (long, _), _ = costs
    growth = ratios(long, short, times=10)
    print("\nTen times as long: {} times the time, {} times the CPU.".format(*growth))
    print(machine())
    return int(any(bare.seconds / ours.seconds < LEAST_RATIO for ours, bare in costs[:2]))


def client_of(product: Product) -> httpx2.Client:
    """One for all requests: making a client takes CPU from what is measured."""
    headers = {"Authorization": f"Bearer {product.token}"}
    return httpx2.Client(
        base_url=f"{product.url}/api/v1", headers=headers, timeout=60, trust_env=False
    )


def ratios(one: Cost, other: Cost, times: int = 1) -> list[str]:
    """Of the time and the CPU that a chunk takes."""
    scale = times * other.chunks / one.chunks
    pairs = [(one.seconds, other.seconds), (one.cpu_seconds, other.cpu_seconds)]
    return [f"{scale * first / second:.2f}" for first, second in pairs]


if __name__ == "__main__":
    sys.exit(main())
