"""A comparison in plain words: what it found, what to do, and what may mislead."""

from evals.models import EvalStatus
from evals.results.comparing import Comparison, Finding
from evals.results.figures import counted, tried_by
from evals.results.intervals import FEWEST_CASES
from evals.results.passing import Change
from evals.shapes import SCORES

LABELS = {
    Finding.BETTER: "Better",
    Finding.WORSE: "Worse",
    Finding.MIXED: "Better in one way, worse in another",
    Finding.NOISE: "No more than noise",
    Finding.TOO_FEW: "Too few cases to tell",
}
SIDE_EFFECTS = {
    ("cost_usd", Finding.BETTER): "costs less",
    ("cost_usd", Finding.WORSE): "costs more",
    ("seconds", Finding.BETTER): "is faster",
    ("seconds", Finding.WORSE): "is slower",
}


def advice_on(comparison: Comparison) -> str:
    sentences = [_finding(comparison), _cost_and_time(comparison), _regressions(comparison)]
    return " ".join(filter(None, sentences))


def notes_on(comparison: Comparison) -> list[dict[str, str]]:
    before, after, counts = comparison.before, comparison.after, comparison.counts
    in_one = counts[Change.ADDED] + counts[Change.REMOVED]
    notes = {
        "incomplete": {before.status, after.status} != {EvalStatus.FINISHED}
        and "A run has not finished, so only the cases that both have completed count.",
        "other_agent": before.agent_id != after.agent_id and "The runs tried different agents.",
        "other_judge": (before.judge_id, before.judge_revision)
        != (after.judge_id, after.judge_revision)
        and "The judge changed between the runs, which alone can move the answer's score.",
        "agent_failed": any(note["code"] == "agent_failed" for note in before.notes + after.notes)
        and "The agent failed on some cases, which scores 0. An outage would have that effect.",
        "cases_edited": counts[Change.EDITED]
        and f"Left out: {counted(counts[Change.EDITED])} edited between the runs.",
        "cases_differ": in_one and f"Left out: {counted(in_one)} that only one run had.",
        "cases_unscored": counts[Change.UNSCORED]
        and f"In one run or both, a score is missing for {counted(counts[Change.UNSCORED])}.",
    }
    return [{"code": code, "message": said} for code, said in notes.items() if said]


def _finding(comparison: Comparison) -> str:
    old, new = tried_by(comparison.before), tried_by(comparison.after)
    if old == new:
        old, new = f"run {comparison.before.id}", f"run {comparison.after.id}"
    new = new[0].upper() + new[1:]
    better, worse = (
        " and ".join(name for name in SCORES if comparison.differences[name].verdict == finding)
        for finding in (Finding.BETTER, Finding.WORSE)
    )
    return {
        Finding.BETTER: f"{new} beats {old} on {better}, by more than chance would explain.",
        Finding.WORSE: f"{new} falls behind {old} on {worse}, by more than chance would explain.",
        Finding.MIXED: f"{new} beats {old} on {better}, but falls behind on {worse}.",
        Finding.NOISE: f"{new} scores as {old} does, give or take chance."
        " A real difference this small would take more cases to show.",
        Finding.TOO_FEW: f"It takes at least {FEWEST_CASES} cases, scored in both runs, to tell a"
        " difference from chance. Add cases, and compare again.",
    }[comparison.verdict]


def _cost_and_time(comparison: Comparison) -> str:
    found = [(measure, each.verdict) for measure, each in comparison.differences.items()]
    effects = [SIDE_EFFECTS[each] for each in found if each in SIDE_EFFECTS]
    return f"It {' and '.join(effects)}." if effects else ""


def _regressions(comparison: Comparison) -> str:
    if count := len(comparison.regressions):
        return f"Read the {counted(count)} that stopped passing before you make this change."
    return "" if comparison.verdict == Finding.TOO_FEW else "No case stopped passing."
