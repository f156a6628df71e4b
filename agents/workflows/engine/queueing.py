"""Asks the journal for a worker. Each attempt has one job key, so asking twice is harmless."""

from datetime import datetime

from agents.workflows.models.run import Attempt, StepRun
from core.jobs import enqueue
from core.jobs.kinds import kind_named

STEP_JOB = "workflow_step"


def queue_next_attempt(row: StepRun, not_before: datetime | None = None) -> None:
    _queue(row.id, row.attempts + 1, f"{row}, in run {str(row.run_id)[:8]}", not_before)


def wake(attempt: Attempt, not_before: datetime | None = None) -> None:
    """Has its kind run again. If that is running now, it runs once more after it asks to wait."""
    if attempt.step_run_id:
        subject = f"{attempt.step}, in run {str(attempt.run_id)[:8]}"
        _queue(attempt.step_run_id, attempt.number, subject, not_before)


def _queue(step: int, number: int, subject: str, not_before: datetime | None) -> None:
    kind = kind_named(STEP_JOB)  # by name, since the job's work is what queues the next
    assert kind
    key = f"{step}.{number}"
    enqueue(kind, None, subject=subject, key=key, not_before=not_before, step=step, number=number)
