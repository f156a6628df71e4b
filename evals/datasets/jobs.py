"""Sends a finished eval run back to Langfuse, as an experiment with scores.

Every id and time is derived from what is stored, so sending it again replaces what was sent.
"""

from collections.abc import Iterator
from functools import partial
from hashlib import sha256

from agents.runs.spans import first_span_of
from core.errors import Conflict
from core.jobs import RunningJob, enqueue, job_kind
from core.tracing.langfuse import ITEM_OPERATION, Langfuse, experiment_attributes
from core.tracing.spans import Attributes, Content, Place, Span
from evals.datasets.items import Origin
from evals.datasets.refreshing import shared_backends
from evals.models import EvalRun, EvalStatus, Trial
from evals.running.listeners import when_ended

BATCH_TRIALS = 25  # each has up to four scores


@when_ended
def _queue_scores(eval_run: EvalRun) -> None:
    if eval_run.status == EvalStatus.FINISHED and eval_run.suite.dataset:
        subject, key = eval_run.suite.name, str(eval_run.id)
        enqueue(send_scores, None, subject=subject, key=key, eval_run_id=eval_run.id)


@job_kind("send_scores", max_attempts=10)
def send_scores(job: RunningJob, eval_run_id: int) -> None:
    eval_run = EvalRun.objects.select_related("suite", "agent").filter(id=eval_run_id).first()
    trials = Trial.objects.filter(result__eval_run=eval_run_id).exclude(result__external_id="")
    due = list(trials.values_list("id", "result__external_id"))
    if eval_run is None or not due:
        return
    backend = shared_backends().filter(id=Origin.parse(due[0][1]).backend_id).first()
    if backend is None:
        raise Conflict(
            "The dataset's backend is off, gone or no longer shared.", code="no_datasets"
        )
    langfuse = Langfuse(backend)
    trials = trials.select_related("result", "run__user").defer("run__context_json")
    for start in range(0, len(due), BATCH_TRIALS):
        batch = list(trials.filter(id__in=[id for id, _ in due[start : start + BATCH_TRIALS]]))
        job.report(start, len(due))
        spans = [_span_of(eval_run, trial) for trial in batch]
        langfuse.add_experiment_items(spans)
        scores = [
            score
            for trial, span in zip(batch, spans, strict=True)
            for score in _scores_of(trial, span, with_reasons=backend.send_content)
        ]
        if scores:
            langfuse.add_scores(scores)


def _span_of(eval_run: EvalRun, trial: Trial) -> Span:
    """In the trace of the trial's run, or in one of its own if that was not traced."""
    origin, own_id = Origin.parse(trial.result.external_id), _id_of(eval_run, trial.id)
    traced = first_span_of(trial.run) if trial.run else None
    tried = f"{eval_run.agent.name}@{eval_run.revision} {eval_run.model}".strip()
    attributes = experiment_attributes(
        experiment_id=_id_of(eval_run)[:16],
        name=f"{eval_run.name or eval_run.suite}, run {eval_run.id}: {tried}",
        dataset_id=origin.dataset_id,
        item_id=origin.item_id,
        span_id=(span_id := own_id[32:48]),
    )
    ended_ns = int((trial.finished_at or eval_run.created_at).timestamp() * 1e9)
    return Span(
        ITEM_OPERATION,
        "",
        traced.below if traced else Place(own_id[:32]),
        attributes,
        traced.shared if traced else {},
        partial(Content, trial.result.shape.lines[-1].text, trial.text),
        id=span_id,
        started_ns=ended_ns - int((trial.seconds or 0) * 1e9),
        ended_ns=ended_ns,
        error_code=trial.error["code"] if trial.error else "",
    )


def _scores_of(trial: Trial, span: Span, *, with_reasons: bool) -> Iterator[Attributes]:
    """What was not scored is left out. A reason may quote what was said, so it is content."""
    for name, verdict in trial.verdicts.items():
        if verdict["score"] is not None:
            yield {
                "id": f"{span.id}-{name}",
                "traceId": span.place.trace_id,
                "observationId": span.id,
                "name": name,
                "value": verdict["score"],
                "dataType": "NUMERIC",
                "timestamp": trial.finished_at and trial.finished_at.isoformat(),
            } | ({"comment": verdict["reason"]} if with_reasons else {})


def _id_of(eval_run: EvalRun, trial_id: int = 0) -> str:
    """With the time, since another installation's rows have the same ids."""
    return sha256(
        f"{eval_run.created_at.timestamp()} {eval_run.id} {trial_id}".encode()
    ).hexdigest()
