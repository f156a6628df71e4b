"""Two eval runs, case by case. `passing` has the rule for a regression."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from evals.models import CaseResult, EvalRun
from evals.results.intervals import FEWEST_CASES, paired_interval
from evals.results.pairing import Pair, pair_cases
from evals.results.passing import DIGITS, Change
from evals.scoring.summary import MEASURES, mean
from evals.shapes import SCORES

Alike = Sequence[tuple[CaseResult, CaseResult]]  # the cases that both runs had, unedited


class Finding(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    MIXED = "mixed"  # one score is better and another worse
    NOISE = "noise"
    TOO_FEW = "too_few"


@dataclass(frozen=True, slots=True)
class Difference:
    """Of one measure, over the unedited cases that have it in both runs. After, less before."""

    cases: int
    before: float | None
    after: float | None
    mean: float | None
    low: float | None
    high: float | None
    verdict: Finding


@dataclass(frozen=True, slots=True)
class Comparison:
    before: EvalRun
    after: EvalRun
    pairs: list[Pair]  # regressions first
    differences: dict[str, Difference]  # by measure
    verdict: Finding  # on the scores; cost and time have their own

    @property
    def regressions(self) -> list[Pair]:
        """An edited case is never among them, since its two scores answer different questions."""
        return [pair for pair in self.pairs if pair.change == Change.REGRESSED]

    @property
    def counts(self) -> dict[Change, int]:
        counted = Counter(pair.change for pair in self.pairs)
        return {change: counted[change] for change in Change}


def compare(before: EvalRun, after: EvalRun) -> Comparison:
    """In two queries. It reads scores and cases, and no answers."""
    pairs = pair_cases(list(before.results.all()), list(after.results.all()))
    alike = [
        (p.before, p.after) for p in pairs if p.before and p.after and p.change != Change.EDITED
    ]
    differences = {measure: _difference(measure, alike) for measure in MEASURES}
    return Comparison(before, after, pairs, differences, _verdict(differences, alike))


def _difference(measure: str, alike: Alike) -> Difference:
    values = [(was.scores.get(measure), now.scores.get(measure)) for was, now in alike]
    known = [(was, now) for was, now in values if was is not None and now is not None]
    moves = [round(now - was, DIGITS) for was, now in known]
    is_score = measure in SCORES
    low, high = paired_interval(moves, bound=1 if is_score else None) or (None, None)
    if low is None or high is None or len(moves) < FEWEST_CASES:
        verdict = Finding.TOO_FEW
    elif low <= 0 <= high:
        verdict = Finding.NOISE
    else:
        verdict = Finding.BETTER if (low > 0) == is_score else Finding.WORSE
    before, after = mean(was for was, _ in known), mean(now for _, now in known)
    return Difference(len(known), before, after, mean(moves), low, high, verdict)


def _verdict(differences: dict[str, Difference], alike: Alike) -> Finding:
    found = {differences[score].verdict for score in SCORES} & {Finding.BETTER, Finding.WORSE}
    if found:
        return found.pop() if len(found) == 1 else Finding.MIXED
    # A case that names no route scores 1 for it, which is no sign that two runs are alike.
    routed = sum(1 for was, now in alike if was.scores and now.scores and _names_a_route(now))
    is_enough = max(differences["answer"].cases, routed) >= FEWEST_CASES
    return Finding.NOISE if is_enough else Finding.TOO_FEW


def _names_a_route(result: CaseResult) -> bool:
    is_named = any(result.expected.get(key) is not None for key in ("tools", "agents", "sources"))
    return is_named or bool(result.expected.get("forbidden_tools"))
