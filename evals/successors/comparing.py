"""The successor beside the model, on each agent's suites. No agent changes."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import OuterRef, Subquery

from core import progress
from core.accounts.caller import Caller
from core.errors import AppError
from core.writes import configuring
from evals.models import UNFINISHED, EvalRun, EvalStatus, Suite
from evals.results.services import Side, start_comparison
from evals.running.starting import EvalRequest, start_eval
from evals.shapes import SCORES
from evals.successors.placements import Placement, movable, page_of, placements_among
from providers.models import LanguageModel

SAME_TRY = ("suite_id", "agent_id", "revision")
ALWAYS_SHOWN = ("answer", "cost_usd")


@dataclass(frozen=True, slots=True)
class SuiteComparison:
    suite: Suite
    revision: int
    before: EvalRun | None  # on the model
    after: EvalRun | None  # on the successor

    @property
    def runs(self) -> list[EvalRun]:
        return [run for run in (self.before, self.after) if run]

    @property
    def is_going(self) -> bool:
        return any(run.status in UNFINISHED for run in self.runs)

    @property
    def had_failures(self) -> bool:
        return any(note["code"] == "agent_failed" for run in self.runs for note in run.notes)

    @property
    def means(self) -> list[tuple[str, float | None, float | None]]:
        """Before and after: for the answer, the cost, and any other score that moved."""
        if self.after is None or any(run.status != EvalStatus.FINISHED for run in self.runs):
            return []
        means = [
            (name, _mean_of(self.before, name), _mean_of(self.after, name))
            for name in (*SCORES, "cost_usd")
        ]
        return [each for each in means if each[0] in ALWAYS_SHOWN or each[1] != each[2]]


@dataclass(frozen=True, slots=True)
class Started:
    suite: str
    problem: str | None = None  # why it could not be run


def latest_comparisons(
    caller: Caller, placements: Sequence[Placement], successor: LanguageModel
) -> dict[int, list[SuiteComparison]]:
    """By agent. Only runs of the revision that would move count, so an edit outdates them."""
    revisions = {each.agent.id: each.revision_to_try for each in placements if each.revision_to_try}
    suites = list(Suite.objects.editable_by(caller).filter(agent__in=revisions))
    whole = EvalRun.objects.filter(only_cases=None)
    same = {key: OuterRef(key) for key in SAME_TRY}
    earlier = whole.filter(**same, model="", id__lt=OuterRef("id"))
    tried: Any = whole.filter(suite__in=suites, model=str(successor))
    tried = tried.order_by(*SAME_TRY, "-id").distinct(*SAME_TRY)
    afters = {
        (run.suite_id, run.agent_id, run.revision): run
        for run in tried.annotate(before_id=Subquery(earlier.values("id")[:1]))
    }
    befores = EvalRun.objects.in_bulk([run.before_id for run in afters.values()])
    found = defaultdict(list)
    for suite in suites:
        revision = revisions[suite.agent_id]
        after = afters.get((suite.id, suite.agent_id, revision))
        before = after and befores.get(after.before_id)
        found[suite.agent_id].append(SuiteComparison(suite, revision, before, after))
    return found


def compare_successor(
    caller: Caller,
    model: LanguageModel,
    successor: LanguageModel,
    keep: Collection[str] = (),
    after: str = "",
) -> list[Started]:
    """For one page of agents. A suite that cannot be run holds up no other."""
    with configuring(caller):  # whose lock makes a second click find the first one's runs
        shown = page_of(movable(caller, model), after)
        chosen = shown.filter(id__in=movable(caller, model, keep))
        found = latest_comparisons(caller, placements_among(chosen, model), successor)
        due = [each for comparisons in found.values() for each in comparisons if not each.is_going]
        return [
            _start(caller, each, model, successor) for each in progress.each(due, "Starting suites")
        ]


def _start(
    caller: Caller, comparison: SuiteComparison, model: LanguageModel, successor: LanguageModel
) -> Started:
    suite, revision = comparison.suite, comparison.revision
    try:
        if model.enabled:
            sides = Side(revision), Side(revision, str(successor))
            start_comparison(caller, suite, *sides, EvalRequest())
        else:  # it can answer no more, so its last run stands for it
            start_eval(caller, suite, EvalRequest(revision, str(successor)))
    except AppError as error:
        return Started(suite.name, error.message)
    return Started(suite.name)


def _mean_of(eval_run: EvalRun | None, measure: str) -> float | None:
    return eval_run.scores[measure]["mean"] if eval_run else None
