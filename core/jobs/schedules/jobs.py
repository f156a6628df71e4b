from core.errors import AppError
from core.jobs import RunningJob, job_kind
from core.jobs.schedules.firing import fail, locked_firing, start_as_owner
from core.jobs.schedules.models import FiringStatus


def _fail_unstarted(error: AppError, firing_id: int) -> None:
    if firing := locked_firing(firing_id, FiringStatus.QUEUED):
        fail(firing, error)


@job_kind("fire_schedule", on_give_up=_fail_unstarted)
def fire_schedule(job: RunningJob, firing_id: int) -> None:
    with job.committing():
        if firing := locked_firing(firing_id, FiringStatus.QUEUED):
            start_as_owner(firing)
