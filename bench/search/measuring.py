"""Searches as people who may read more or less. Import it once Django is set up."""

import time
from dataclasses import dataclass

import httpx2
import numpy as np

from bench.processes import cpu_seconds
from bench.product import Product
from bench.search.corpus import FOLDERS, Corpus, embed
from core.accounts.models import User
from knowledge.models import reach_of
from knowledge.search import candidates
from knowledge.search.finding import CANDIDATES
from knowledge.search.models import Space

PERCENTS = (100, 20, 1)
WARM_UP = 10


@dataclass(frozen=True)
class Figures:
    median_ms: float
    p95_ms: float
    cpu_ms: float
    recall: float


def admit_readers(product: Product) -> None:
    """Closes every folder, so that `readerN` may read the first N of the hundred."""
    for percent in PERCENTS:
        name = f"reader{percent}"
        product.api("POST", "/organizations", {"name": name})
        product.api("POST", "/users", {"username": name, "role": "author", "organizations": [name]})
    for folder in range(FOLDERS):
        readers = [f"reader{percent}" for percent in PERCENTS if folder < percent]
        product.api("PUT", "/folders", {"path": f"/f{folder}", "readers": readers})


def measure(product: Product, corpus: Corpus, space: Space, percent: int) -> Figures:
    username = f"reader{percent}"
    token = product.api("POST", "/tokens", {"name": "bench", "user": username})["token"]
    with httpx2.Client(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as client:

        def timed(query: str) -> float:
            body, started = {"query": query, "scopes": ["/"], "limit": 10}, time.perf_counter()
            answer = client.post(f"{product.url}/api/v1/search", json=body, timeout=90).json()
            elapsed = time.perf_counter() - started
            folders = [int(result["scope"].removeprefix("/f")) for result in answer["results"]]
            assert len(folders) == 10 and max(folders) < percent and not answer["notes"], answer
            return elapsed * 1000

        for query in corpus.queries[:WARM_UP]:
            timed(query)
        before = cpu_seconds([product.process.pid])
        times = [timed(query) for query in corpus.queries[WARM_UP:]]
        cpu_ms = (cpu_seconds([product.process.pid]) - before) * 1000 / len(times)
    median, p95 = np.percentile(times, [50, 95])
    return Figures(median, p95, cpu_ms, _recall(corpus, space, username, percent))


def _recall(corpus: Corpus, space: Space, username: str, percent: int) -> float:
    """The share of the ten truly nearest readable chunks that are among the candidates."""
    within = candidates.collection_within(reach_of(User.objects.get(username=username).caller))
    readable = np.flatnonzero(corpus.folder_of_chunk < percent)
    asked = embed(corpus.queries)
    shares = []
    for vector, likeness in zip(asked, asked @ corpus.vectors[readable].T, strict=True):
        nearest = readable[np.argpartition(-likeness, 10)[:10]] + 1
        with candidates.searching():
            found = candidates.by_meaning(within, space, vector.tolist(), CANDIDATES)
        shares.append(np.isin(nearest, found).mean())
    return float(np.mean(shares))
