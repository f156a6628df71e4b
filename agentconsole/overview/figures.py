from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import timedelta
from decimal import Decimal

MAX_DAYS = 90
DAY = timedelta(days=1)


@dataclass(slots=True)
class Figures:
    runs: int = 0
    errors: int = 0
    timed_runs: int = 0  # those that succeeded without waiting for a person
    total_seconds: float = 0
    slowest_seconds: float = 0
    known_cost_usd: Decimal = Decimal(0)
    unpriced_calls: int = 0
    thumbs_up: int = 0
    thumbs_down: int = 0

    def add(self, other: "Figures") -> None:
        self.runs += other.runs
        self.errors += other.errors
        self.timed_runs += other.timed_runs
        self.total_seconds += other.total_seconds
        self.slowest_seconds = max(self.slowest_seconds, other.slowest_seconds)
        self.known_cost_usd += other.known_cost_usd
        self.unpriced_calls += other.unpriced_calls
        self.thumbs_up += other.thumbs_up
        self.thumbs_down += other.thumbs_down

    @property
    def cost_usd(self) -> Decimal | None:
        """Of the calls that have a price. None where 0 would pass the others off as free."""
        return None if self.unpriced_calls and not self.known_cost_usd else self.known_cost_usd

    @property
    def mean_seconds(self) -> float | None:
        return round(self.total_seconds / self.timed_runs, 3) if self.timed_runs else None

    @property
    def max_seconds(self) -> float | None:
        return round(self.slowest_seconds, 3) if self.timed_runs else None

    @property
    def share_liked(self) -> float | None:
        thumbs = self.thumbs_up + self.thumbs_down
        return self.thumbs_up / thumbs if thumbs else None


FIELDS = [field.name for field in fields(Figures)]
STORED = [name for name in FIELDS if not name.startswith("thumbs")]
SUMMED = [name for name in FIELDS if name != "slowest_seconds"]


def total_of(parts: Iterable[Figures]) -> Figures:
    total = Figures()
    for part in parts:
        total.add(part)
    return total
