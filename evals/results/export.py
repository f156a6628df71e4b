"""An eval run as CSV, with a row for each trial."""

from collections.abc import Iterator
from typing import Any

from core.accounts.caller import Caller
from core.downloads import in_batches
from core.spreadsheets import BYTE_ORDER_MARK, csv_lines
from evals.models import CaseResult, EvalRun, Trial
from evals.results.answers import trials_of
from evals.results.passing import standing_of
from evals.shapes import SCORES

BATCH = 100
COLUMNS = [
    *("case", "name", "input", "reference", "standing", "repeat", "text", "error"),
    *(f"{score}_{part}" for score in SCORES for part in ("score", "reason", "missing")),
    *("cost_usd", "judge_cost_usd", "seconds", "run", "judge_run"),
]


def as_csv(reader: Caller, eval_run: EvalRun) -> Iterator[str]:
    """A case that has not been tried has one row, with no answer."""
    yield BYTE_ORDER_MARK + csv_lines([COLUMNS])
    for batch in in_batches(eval_run.results.all(), BATCH):
        trials = trials_of(reader, batch)
        rows = [
            _of_case(result) | answered
            for result in batch
            for answered in [*map(_of_trial, trials[result.id])] or [{}]
        ]
        yield csv_lines([row.get(column) for column in COLUMNS] for row in rows)


def _of_case(result: CaseResult) -> dict[str, Any]:
    return {
        "case": result.case_id,
        "name": result.name,
        "input": result.input,
        "reference": result.expected.get("answer"),
        "standing": standing_of(result.scores),
    }


def _of_trial(trial: Trial) -> dict[str, Any]:
    row = {
        "repeat": trial.repeat,
        "text": trial.text,
        "error": trial.error and trial.error["message"],
        "cost_usd": None if trial.cost_usd is None else float(trial.cost_usd),
        "judge_cost_usd": None if trial.judge_cost_usd is None else float(trial.judge_cost_usd),
        "seconds": trial.seconds,
        "run": trial.run_id and str(trial.run_id),
        "judge_run": trial.judge_run_id and str(trial.judge_run_id),
    }
    for score, verdict in trial.verdicts.items():
        row[f"{score}_score"] = verdict["score"]
        row[f"{score}_reason"] = verdict["reason"]
        row[f"{score}_missing"] = ", ".join(verdict["missing"])
    return row
