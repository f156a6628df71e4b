"""Makes a workflow's run something that can ask for an approval, and be told the answer."""

from collections.abc import Collection
from uuid import UUID

from django.urls import reverse

from agents.runs.approvals.origins import OriginKind, register_origin
from agents.runs.models import Approval
from agents.workflows.engine.queueing import wake
from agents.workflows.models.run import Attempt, WorkflowRun
from core.accounts.caller import Caller

ORIGIN = "workflow_run"


def _wake_asker(settled: Approval) -> None:
    for attempt in Attempt.objects.filter(started__contains={"approval": str(settled.id)}):
        wake(attempt)


def _pages(caller: Caller, ids: Collection[UUID]) -> dict[UUID, str]:
    runs = WorkflowRun.objects.visible_to(caller).filter(id__in=ids).values_list("id", flat=True)
    return {id: reverse("admin:workflows_workflowrun_change", args=[id]) for id in runs}


register_origin(OriginKind(ORIGIN, _wake_asker, _pages))
