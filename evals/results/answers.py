"""The answers behind a page of cases, as far as the reader may see them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from agents.history.words import Piece, compare_words
from core.accounts.caller import Caller
from evals.models import CaseResult, Trial
from evals.results.pairing import Pair
from evals.results.passing import Change
from evals.running.reading import WITHHELD, readable_trials


@dataclass(frozen=True, slots=True)
class Answers:
    """Of a pair's repeats, the two that best show what changed."""

    pair: Pair
    before: Trial | None
    after: Trial | None

    @property
    def diff(self) -> list[Piece] | None:
        if not (self.before and self.after) or WITHHELD in (self.before.text, self.after.text):
            return None
        return compare_words(self.before.text, self.after.text)


def trials_of(reader: Caller, results: Iterable[CaseResult]) -> dict[int, list[Trial]]:
    """By the id of their result. One with none has an empty list."""
    trials = defaultdict(list)
    stored = Trial.objects.filter(result__in=list(results)).order_by("repeat")
    for trial in readable_trials(reader, stored):
        trials[trial.result_id].append(trial)
    return trials


def answers_of(reader: Caller, pairs: Sequence[Pair]) -> list[Answers]:
    trials = trials_of(reader, (side for p in pairs for side in (p.before, p.after) if side))

    def telling(result: CaseResult | None, *, best: bool) -> Trial | None:
        repeats = trials[result.id] if result else []
        return (max if best else min)(repeats, key=_merit, default=None)

    rose = [pair.change in (Change.FIXED, Change.HIGHER) for pair in pairs]
    return [
        Answers(pair, telling(pair.before, best=not has_risen), telling(pair.after, best=has_risen))
        for pair, has_risen in zip(pairs, rose, strict=True)
    ]


def _merit(trial: Trial) -> float:
    return float(sum(verdict["score"] or 0 for verdict in trial.verdicts.values()))
