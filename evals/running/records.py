"""Writes an eval run: its copy of the cases, its trials as they finish, and its end."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from core import progress
from core.errors import AppError, Conflict
from core.text import storable_json
from evals.models import UNFINISHED, CaseResult, EvalRun, EvalStatus, Trial
from evals.running.listeners import announce_end
from evals.scoring.summary import Scores, combine_repeats, summarize_cases

BATCH = 500
COPIED = ("name", "input", "expected", "metadata", "external_id")


def unfinished(eval_run_id: int) -> QuerySet[EvalRun]:
    return EvalRun.objects.filter(id=eval_run_id, status__in=UNFINISHED)


def take_cases(eval_run: EvalRun) -> None:
    cases = eval_run.suite.cases.all()
    if eval_run.only_cases is not None:
        cases = cases.filter(id__in=eval_run.only_cases)
    copies = [CaseResult(eval_run=eval_run, **case) for case in _as_written(cases)]
    if not copies:
        raise Conflict(
            f"The suite {eval_run.suite} has no cases to run. Add some on its page.",
            code="no_cases",
        )
    for batch in progress.batches(copies, BATCH, "Copying cases"):
        CaseResult.objects.bulk_create(batch)
    eval_run.total = len(copies) * eval_run.repeats
    eval_run.save(update_fields=["total"])


def _as_written(cases: QuerySet) -> QuerySet:
    return cases.values(*COPIED, case_id=F("id"))


def add_trials(eval_run: EvalRun, trials: Sequence[Trial], spent_usd: Decimal | None) -> bool:
    """`spent_usd` is the run's whole cost so far. False if the run has ended or is gone."""
    if not unfinished(eval_run.id).update(done=F("done") + len(trials), cost_usd=spent_usd):
        return False
    Trial.objects.bulk_create(trials, BATCH)
    if eval_run.repeats > 1:
        trials = list(Trial.objects.filter(result__in={each.result_id for each in trials}))
    repeats = defaultdict(list)
    for trial in trials:
        repeats[trial.result_id].append(_scores_of(trial))
    complete = [
        CaseResult(id=id, scores=combine_repeats(scores))
        for id, scores in repeats.items()
        if len(scores) == eval_run.repeats
    ]
    CaseResult.objects.bulk_update(complete, ["scores"], BATCH)
    return True


def _scores_of(trial: Trial) -> Scores:
    scores = {name: verdict["score"] for name, verdict in trial.verdicts.items()}
    cost = None if trial.cost_usd is None else float(trial.cost_usd)
    return {**scores, "cost_usd": cost, "seconds": trial.seconds}


@transaction.atomic
def end(eval_run_id: int, error: AppError | None = None) -> bool:
    """Sums up the cases that are complete. False if the run had ended already."""
    eval_run = unfinished(eval_run_id).select_for_update(no_key=True).first()
    if eval_run is None:
        return False
    complete = eval_run.results.exclude(scores={}).values_list("scores", flat=True)
    eval_run.scores = summarize_cases(list(complete))
    eval_run.notes = _notes_on(eval_run)
    eval_run.status = EvalStatus.FAILED if error else EvalStatus.FINISHED
    eval_run.error = storable_json(error.as_json()) if error else None
    eval_run.finished_at = timezone.now()
    eval_run.save()
    announce_end(eval_run)
    return True


def reopen(eval_run_id: int) -> None:
    failed = EvalRun.objects.filter(id=eval_run_id, status=EvalStatus.FAILED)
    failed.update(status=EvalStatus.QUEUED, error=None, finished_at=None, scores={}, notes=[])


def _notes_on(eval_run: EvalRun) -> list[dict[str, str]]:
    """What may explain a low score. Only codes are given, since a message may quote a passage."""
    trials = Trial.objects.filter(result__eval_run=eval_run).order_by()
    failures = Counter(trials.exclude(error=None).values_list("error__code", flat=True))
    noted = trials.exclude(run__notes=[]).values_list("run__notes", flat=True)
    codes = Counter(code for notes in noted for code in {note["code"] for note in notes or ()})
    del codes["other_model"]  # which was asked for
    told = [("agent_failed", n, f"the agent failed ({code})") for code, n in failures.items()]
    told += [(code, n, f"the run has a note ({code})") for code, n in sorted(codes.items())]
    if eval_run.judge_revision and (n := trials.filter(verdicts__answer__score=None).count()):
        told.append(("judge_failed", n, "the answer got no score"))
    return [
        {"code": code, "message": f"In {count:,} of {eval_run.done:,} trials, {what}."}
        for code, count, what in told
    ]
