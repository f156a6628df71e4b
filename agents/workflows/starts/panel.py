"""A workflow's schedules, on its page."""

from django.http import HttpRequest

from agents.workflows.models.workflow import Workflow
from core.console.sections import row_section
from core.jobs.schedules.panels import schedules_panel

PURPOSE = (
    "On a schedule, this workflow's newest version runs as the schedule's owner, "
    "who is sent a notice if it fails."
)


@row_section(Workflow)
def schedules_of(request: HttpRequest, workflow: Workflow) -> str:
    return schedules_panel(request, "workflow", workflow, PURPOSE)
