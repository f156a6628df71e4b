"""Trials, as far as one person may read them."""

from collections.abc import Iterable

from agents.runs.models import Citation
from core.accounts.caller import Caller
from evals.models import Trial
from knowledge.models import reach_of
from knowledge.reach import Reach

WITHHELD = "Withheld: it may quote a folder that you may not read."


def readable_trials(reader: Caller, trials: Iterable[Trial]) -> list[Trial]:
    """To be shown, never saved. An answer that drew on a closed folder keeps only its scores."""
    trials = list(trials)
    if not (closed := reach_of(reader).closed):
        return trials
    runs = [id for trial in trials for id in (trial.run_id, trial.judge_run_id) if id]
    # By conversation, since a last answer may repeat what an earlier turn was shown.
    citations = Citation.objects.filter(
        Reach(closed).as_filter("chunk__version__document__scope"),
        run__conversation__runs__in=runs,
    )
    secret = set(citations.values_list("run__conversation__runs", flat=True))
    for trial in trials:
        is_unknown = trial.run_id is None and bool(trial.text)  # its run has been deleted
        if is_unknown or secret & {trial.run_id, trial.judge_run_id}:
            _withhold(trial)
    return trials


def _withhold(trial: Trial) -> None:
    trial.text = WITHHELD
    trial.error = trial.error and {**trial.error, "message": WITHHELD}
    trial.verdicts = {score: {**verdict, "reason": ""} for score, verdict in trial.verdicts.items()}
