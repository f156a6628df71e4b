"""An eval run's page: its scores, and its cases with the failures first."""

from typing import Any

from django.http import HttpRequest

from core.console import caller_of
from evals.models import UNFINISHED, EvalRun, EvalStatus
from evals.results.answers import trials_of
from evals.results.pages.cases import Kind, listing, matching, openable_runs
from evals.results.passing import Standing, standing_of
from evals.scoring.summary import summarize_cases
from evals.shapes import GATED

OTHER_RUNS = 30
KINDS = {
    Standing.FAILED: Kind("Failed", "bad"),
    Standing.UNSCORED: Kind("Unscored", "warn"),
    Standing.PASSED: Kind("Passed", "good"),
    Standing.PENDING: Kind("Not done"),
}


def run_page(request: HttpRequest, eval_run: EvalRun) -> dict[str, Any]:
    scores = dict(eval_run.results.values_list("id", "scores"))
    standings = {id: standing_of(each) for id, each in scores.items()}
    wanted = matching(request, eval_run)
    rows = [
        (kind, id)
        for kind in Standing
        for id, standing in standings.items()
        if standing == kind and (wanted is None or id in wanted)
    ]
    context = listing(request, KINDS, rows)
    results = eval_run.results.in_bulk(context["page"].object_list)
    trials = trials_of(caller_of(request), results.values())
    summaries = eval_run.scores or summarize_cases(list(scores.values()))
    others = eval_run.suite.runs.filter(status=EvalStatus.FINISHED).exclude(id=eval_run.id)
    return context | {
        "eval_run": eval_run,
        "is_going": eval_run.status in UNFINISHED,
        "summaries": [
            (measure, summary)
            for measure in summarize_cases([])
            if (summary := summaries[measure])["scored"] or summary["unscored"] or measure in GATED
        ],
        "passed": list(standings.values()).count(Standing.PASSED),
        "case_count": len(standings),
        "cases": [(results[id], KINDS[standings[id]], trials[id]) for id in context["page"]],
        "openable": openable_runs(caller_of(request), (t for ts in trials.values() for t in ts)),
        "others": others[:OTHER_RUNS],
    }
