"""Counters and histograms. Each holds only what this process has yet to add to the totals."""

import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping

Series = tuple[str, ...]  # a meter's name, which part of it, and the values of its labels

BUCKETS_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)
BUCKETS = (*(str(float(bound)) for bound in BUCKETS_SECONDS), "+Inf")
TOTAL = "total"

meters: dict[str, "Meter"] = {}

_lock = threading.Lock()
_unshared: defaultdict[Series, float] = defaultdict(float)


class Meter:
    def __init__(self, name: str, description: str, *labels: str) -> None:
        self.name, self.description, self.labels = f"agentconsole_{name}", description, labels
        meters[self.name] = self


class Counter(Meter):
    def add(self, *labels: str, amount: float = 1) -> None:
        with _lock:
            _unshared[self.name, TOTAL, *labels] += amount


class Histogram(Meter):
    def observe(self, *labels: str, seconds: float) -> None:
        with _lock:
            _unshared[self.name, BUCKETS[bisect_left(BUCKETS_SECONDS, seconds)], *labels] += 1
            _unshared[self.name, TOTAL, *labels] += seconds


def take_unshared() -> dict[Series, float]:
    with _lock:
        taken = dict(_unshared)
        _unshared.clear()
    return taken


def put_back(amounts: Mapping[Series, float]) -> None:
    with _lock:
        for series, amount in amounts.items():
            _unshared[series] += amount
