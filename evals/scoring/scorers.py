"""The scorers of each score, and how their verdicts become one."""

from collections.abc import Callable

from evals.scoring import checks, judge, reference, route
from evals.scoring.outcome import Outcome
from evals.shapes import Expected, Verdict

Scorer = Callable[[Expected, Outcome], Verdict | None]  # None: the case does not ask for it

SCORERS: dict[str, list[Scorer]] = {
    "answer": [
        judge.judged,
        reference.compared,
        checks.exact,
        checks.contains,
        checks.matches_regex,
        checks.fits_json_schema,
    ],
    "tools": [route.tools, route.forbidden_tools],
    "agents": [route.agents],
    "sources": [route.sources],
}

NOTHING_ASKED = Verdict(score=None, reason="The case expects nothing, and there is no judge.")
NOT_ASKED = {
    "tools": Verdict(score=1, reason="The case names no tools."),
    "agents": Verdict(score=1, reason="The case names no agents."),
}


def score(expected: Expected, outcome: Outcome) -> dict[str, Verdict]:
    """A case that names only a route has no `answer`. One that asks for nothing is unscored."""
    asked = {
        name: [verdict for scorer in scorers if (verdict := scorer(expected, outcome))]
        for name, scorers in SCORERS.items()
    }
    if not any(asked.values()):
        asked["answer"] = [NOTHING_ASKED]
    verdicts = {}
    for name, given in asked.items():
        if outcome.failure and given:
            missing = [each for verdict in given for each in verdict.missing if name != "answer"]
            reason = f"The agent failed: {outcome.failure}"
            verdicts[name] = Verdict(score=0, reason=reason, missing=missing)
        elif given:
            verdicts[name] = _lowest(given)
        elif name in NOT_ASKED:
            verdicts[name] = NOT_ASKED[name]
    return verdicts


def _lowest(verdicts: list[Verdict]) -> Verdict:
    """A scorer that could not score leaves the whole unscored, unless another has given zero."""
    scores = [verdict.score for verdict in verdicts if verdict.score is not None]
    is_known = len(scores) == len(verdicts) or 0 in scores
    worst_first = sorted(verdicts, key=lambda verdict: verdict.score or 0)
    return Verdict(
        score=min(scores) if is_known else None,
        reason=" ".join(verdict.reason for verdict in worst_first if verdict.reason),
        missing=[each for verdict in verdicts for each in verdict.missing],
    )
