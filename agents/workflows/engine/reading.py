"""What the console and the API share when they show a run to someone who may see it."""

from datetime import timedelta

from django.db.models.functions import Now
from django.http import HttpResponse

from agents.workflows.models.run import WorkflowRun
from core.accounts.caller import Caller
from core.accounts.models import AuditEntry
from core.accounts.services import record_read
from core.artifacts import store
from core.artifacts.models import Artifact
from core.errors import NotFound

ONE_READING = timedelta(minutes=10)  # a page that follows a run asks for it every second


def note_reading(caller: Caller, run: WorkflowRun) -> None:
    """Call this whenever a run's values are shown. Staff who read another's run are audited."""
    if run.user_id == caller.user_id:
        return
    recent = AuditEntry.objects.filter(action="read", created_at__gt=Now() - ONE_READING)
    if not recent.filter(kind="workflow run", subject_id=str(run.id), actor=caller.username):
        record_read(caller, kind="workflow run", subject_id=run.id, subject=str(run))


def download_artifact(caller: Caller, run: WorkflowRun, checksum: str) -> HttpResponse:
    """Another run may share it, so only a run that made it leads to it."""
    if run.artifact_id != checksum and not run.step_runs.filter(artifact_id=checksum).exists():
        raise NotFound(f"This run has no artifact “{checksum}”.")
    note_reading(caller, run)
    artifact = Artifact.objects.get(checksum=checksum)
    return store.download(artifact, f"{run.workflow.name}-{artifact}.json", "application/json")
