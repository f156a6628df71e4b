"""Has a worker go on with a run whose approvals are all settled."""

from uuid import UUID

from django.db import models

from agents.runs import leases, store
from agents.runs.approvals.reopening import reopen
from agents.runs.events import Failure
from agents.runs.models import Run, RunStatus
from agents.runs.unattended import let_run
from core.errors import AppError
from core.jobs import RunningJob, enqueue, job_kind


def queue_resumption(run: Run) -> None:
    """Call this with the run locked. It has no lease until a worker comes, however late."""
    run.status, run.lease_expires_at, run.leg = RunStatus.RUNNING, None, run.leg + 1
    run.save(update_fields=["status", "lease_expires_at", "leg"])
    enqueue(resume_run, run.user.caller, subject=str(run), run=str(run.id), leg=run.leg)


def _give_up(error: AppError, run: str, leg: int) -> None:
    for stored in _queued(run, leg):
        store.end_from_outside(stored, "failed", Failure(error.code, error.message, error.status))


@job_kind("resume_run", on_give_up=_give_up)
def resume_run(job: RunningJob, run: str, leg: int) -> None:
    """Only one attempt takes the lease. If that one is lost, the run is interrupted."""
    with job.committing():
        if (stored := _queued(run, leg).first()) is None:
            return
        turn = reopen(job.caller, stored)
        Run.objects.filter(id=stored.id).update(lease_expires_at=leases.LEASE_END)
    let_run(turn)


def _queued(run: str, leg: int) -> models.QuerySet[Run]:
    unclaimed = Run.objects.filter(status=RunStatus.RUNNING, lease_expires_at=None)
    return unclaimed.filter(id=UUID(run), leg=leg).select_for_update(no_key=True)
