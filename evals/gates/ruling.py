"""Whether a gate lets a revision be published, and if not, why and what to do next."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from math import floor

from django.db.models import QuerySet
from django.template.defaultfilters import pluralize

from agents.models import Agent
from evals.models import UNFINISHED, EvalRun, EvalStatus, Gate, Suite
from evals.results.comparing import compare
from evals.results.passing import DIGITS
from evals.shapes import GATED

MOST_NAMED = 3


class Ground(StrEnum):
    PASSED = "passed"
    PUBLISHED_BEFORE = "published_before"
    NO_CASES = "no_cases"
    NOT_RUN = "not_run"
    OUTDATED = "outdated"
    BELOW_MINIMUM = "below_minimum"
    UNSCORED = "unscored"
    NO_BASELINE = "no_baseline"
    REGRESSED = "regressed"


@dataclass(frozen=True, slots=True)
class Ruling:
    revision: int
    code: Ground
    message: str
    eval_run: EvalRun | None = None  # the one that decided it
    baseline: EvalRun | None = None  # the published revision's, if a case has regressed
    to_run: tuple[int, ...] = ()  # the revisions that the suite must be run on first

    @property
    def allowed(self) -> bool:
        return self.code in (Ground.PASSED, Ground.PUBLISHED_BEFORE)


def gate_of(agent: Agent) -> Gate | None:
    """With its agent as the database now has it."""
    return Gate.objects.select_related("agent", "suite__judge").filter(agent=agent.id).first()


def rule_on(gate: Gate, revision: int) -> Ruling:
    suite = gate.suite
    if gate.agent.publications.filter(revision=revision).exists():
        return Ruling(revision, Ground.PUBLISHED_BEFORE, "It has been published before.")
    if not (suite.dataset or suite.cases.exists()):
        return Ruling(revision, Ground.NO_CASES, f"The suite {suite} has no cases. Add some.")

    published = gate.agent.published if gate.no_regressions else None
    baseline = _latest(gate, published) if published else None
    unproven = (published,) if published and (not baseline or _changed_since(baseline)) else ()

    eval_run = _latest(gate, revision)
    if eval_run is None:
        message = f"Run the suite {suite} on it first, with every case and the agent's own model."
        return Ruling(revision, Ground.NOT_RUN, message, to_run=(revision, *unproven))
    if changed := _changed_since(eval_run):
        message = f"The {changed} of the suite {suite} changed after it was run. Run it again."
        return Ruling(revision, Ground.OUTDATED, message, to_run=(revision, *unproven))
    if refusal := _by_scores(gate, eval_run):
        return refusal
    if unproven:
        message = (
            f"To show that no case has regressed, run the suite {suite} on revision {published}"
            " too, which callers get."
        )
        return Ruling(revision, Ground.NO_BASELINE, message, to_run=unproven)
    if baseline and (regressions := compare(baseline, eval_run).regressions):
        count, named = len(regressions), ", ".join(f"“{pair}”" for pair in regressions[:MOST_NAMED])
        message = (
            f"It fails {count:,} case{pluralize(count)} that revision {published} passes: {named}"
            f"{' and more' if count > MOST_NAMED else ''}."
        )
        return Ruling(revision, Ground.REGRESSED, message, eval_run, baseline)
    return Ruling(revision, Ground.PASSED, f"It passed the suite {suite}.", eval_run)


def under_way(gate: Gate, ruling: Ruling) -> list[EvalRun]:
    """The runs that the ruling waits for, and that have been started."""
    return list(_whole_runs(gate).filter(revision__in=ruling.to_run, status__in=UNFINISHED))


def percent(score: float) -> str:
    """Rounded down, so that a score under the minimum never reads as reaching it."""
    return f"{floor(round(score * 1000, 6)) / 10:g}%"


def _whole_runs(gate: Gate) -> QuerySet[EvalRun]:
    return gate.suite.runs.filter(agent=gate.agent, only_cases=None, model="")


def _latest(gate: Gate, revision: int) -> EvalRun | None:
    finished = _whole_runs(gate).filter(revision=revision, status=EvalStatus.FINISHED)
    return finished.order_by("-finished_at").first()


def _changed_since(eval_run: EvalRun) -> str | None:
    """The part of its suite that is no longer as it was."""
    suite = eval_run.suite
    tried, present = (
        Counter(cases.values_list("digest", flat=True)) for cases in (eval_run.results, suite.cases)
    )
    if tried != present:
        return "cases"
    if (eval_run.judge_id, eval_run.judge_revision) != (suite.judge_id, _judge_revision(suite)):
        return "judge"
    return "live tools" if set(eval_run.live_tools) != set(suite.live_tools) else None


def _judge_revision(suite: Suite) -> int | None:
    judge: Agent | None = suite.judge
    return (judge.published or judge.revisions.latest("number").number) if judge else None


def _by_scores(gate: Gate, eval_run: EvalRun) -> Ruling | None:
    summaries = {name: eval_run.scores[name] for name in GATED}
    low = [
        f"{percent(summary['mean'])} for {name}"
        for name, summary in summaries.items()
        if summary["mean"] is not None and round(summary["mean"], DIGITS) < gate.min_score
    ]
    if low:
        message = (
            f"On the suite {gate.suite} it scored {' and '.join(low)},"
            f" and needs {gate.min_score * 100:g}%."
        )
        return Ruling(eval_run.revision, Ground.BELOW_MINIMUM, message, eval_run)
    if count := max(summary["unscored"] for summary in summaries.values()):
        remedy = (
            "See why the judge gave none, then run the suite again."
            if eval_run.judge_revision
            else "Give each case a reference answer, a check or a route, or give the suite a judge."
        )
        message = f"{count:,} case{pluralize(count)} of {gate.suite} got no score. {remedy}"
        return Ruling(eval_run.revision, Ground.UNSCORED, message, eval_run)
    return None
