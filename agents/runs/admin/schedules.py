"""An agent's schedules, on its page."""

from django.http import HttpRequest

from agents.models import Agent
from core.console.sections import row_section
from core.jobs.schedules.panels import schedules_panel

PURPOSE = (
    "On a schedule, this agent is sent a message as the schedule's owner, and sees the state "
    "that chat wrote. The owner is sent a notice if a run fails."
)


@row_section(Agent)
def schedules_of(request: HttpRequest, agent: Agent) -> str:
    if agent.archived_at:
        return ""
    return schedules_panel(request, "agent", agent, PURPOSE, through_form="manage-form")
