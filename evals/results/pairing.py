"""Finds the same case in two eval runs."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from evals.models import CaseResult
from evals.results.passing import Change, change_between
from evals.shapes import SCORES

# The row comes first. The others find a case that was deleted, or deleted and imported again.
IDENTITIES: tuple[Callable[[CaseResult], Hashable], ...] = (
    lambda result: result.case_id,
    lambda result: result.external_id,
    lambda result: (result.digest, result.name),
    lambda result: result.digest,
    lambda result: result.name,
)


@dataclass(frozen=True, slots=True)
class Pair:
    result: CaseResult  # the later of the two, or the only one
    before: CaseResult | None
    after: CaseResult | None
    change: Change

    def __str__(self) -> str:
        return str(self.result)

    @property
    def moves(self) -> list[tuple[str, float | None, float | None]]:
        """Each score that differs, with what it was and what it is."""
        if not (self.before and self.after):
            return []
        both = [(s, self.before.scores.get(s), self.after.scores.get(s)) for s in SCORES]
        return [(score, was, now) for score, was, now in both if was != now]


def pair_cases(before: Sequence[CaseResult], after: Sequence[CaseResult]) -> list[Pair]:
    """Regressions first."""
    left = {result.id: result for result in before}
    partners: dict[int, CaseResult] = {}
    for identity in IDENTITIES:
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for result in left.values():
            waiting[identity(result)].append(result.id)
        for result in after:
            if result.id not in partners and (key := identity(result)) and waiting[key]:
                partners[result.id] = left.pop(waiting[key].popleft())
    pairs = [_pair(partners.get(result.id), result) for result in after]
    pairs += [Pair(result, result, None, Change.REMOVED) for result in left.values()]
    places = {change: place for place, change in enumerate(Change)}
    return sorted(pairs, key=lambda pair: places[pair.change])


def _pair(before: CaseResult | None, after: CaseResult) -> Pair:
    if before is None:
        return Pair(after, None, after, Change.ADDED)
    if before.digest != after.digest:
        return Pair(after, before, after, Change.EDITED)
    return Pair(after, before, after, change_between(before.scores, after.scores))
