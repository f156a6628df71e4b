"""Forgets old runs. Their attempts stay, as the record of what was spent."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, OuterRef
from django.utils import timezone

from agents.runs.models import Approval
from agents.workflows.approvals import ORIGIN
from agents.workflows.models.run import Attempt, WorkflowRun
from core.artifacts.store import collect_unused
from core.jobs import RunningJob, job_kind


@job_kind("prune_workflow_runs")
def prune_runs(job: RunningJob) -> None:
    oldest_kept = timezone.now() - timedelta(days=settings.WORKFLOW_RUN_DAYS)
    old = WorkflowRun.objects.filter(finished_at__lt=oldest_kept)
    run_ids = list(old.values_list("id", flat=True))
    for done, run_id in enumerate(run_ids):
        job.report(done, len(run_ids))
        with job.committing():
            if run := old.filter(id=run_id).only("id").select_for_update().first():
                # An error may quote what the run was given, which is what is being forgotten.
                Attempt.objects.filter(run_id=run_id).update(error=None)
                run.delete()
    asked = Approval.objects.filter(origin_kind=ORIGIN)
    asked.exclude(Exists(WorkflowRun.objects.filter(id=OuterRef("origin_id")))).delete()
    collect_unused()
