"""A single agent, as something that a schedule can start."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.urls import reverse

from agents.models import Agent
from agents.runs.background.starting import Idempotency, start_in_background
from agents.runs.models import UNFINISHED, Run, RunStatus
from agents.runs.opening import TurnRequest
from core.accounts.caller import Caller
from core.errors import AppError, Invalid
from core.jobs.schedules.models import Schedule
from core.jobs.schedules.subjects import SubjectKind, subject_kind


@subject_kind
class ScheduledAgents(SubjectKind):
    name = "agent"
    model = Agent
    work_name = "run"
    input_help = "For an agent, write the message that it is sent."
    takes_text = True

    def subjects_for(self, caller: Caller) -> QuerySet[Agent]:
        return Agent.objects.visible_to(caller).filter(archived_at=None)

    def check_input(self, input: Any) -> None:
        if not (isinstance(input, str) and input.strip()):
            raise Invalid("Give the message that the agent is sent, as text.", field="input")

    def start(self, caller: Caller, subject: Agent, schedule: Schedule) -> str:
        self.check_input(schedule.input)  # plain SQL may have stored anything
        # The person's own zone comes first, so that "today" is the day that chat wrote down.
        profile = replace(caller.profile, timezone=caller.profile.timezone or schedule.timezone)
        request = TurnRequest(subject.name, schedule.input, unattended=True)
        run = start_in_background(
            replace(caller, profile=profile), request, None, Idempotency("", "")
        )
        return str(run.id)

    def has_succeeded(self, work_id: str) -> bool:
        runs = Run.objects.filter(id=UUID(work_id)).values_list("status", "error")
        status, error = runs.first() or (RunStatus.CANCELLED, None)
        if status in UNFINISHED or status == RunStatus.SUCCEEDED:
            return status == RunStatus.SUCCEEDED
        if error and status != RunStatus.CANCELLED:
            raise AppError(error["message"], code=error["code"])
        raise AppError(f"Its run was {status}.", code=status)

    def page_of_work(self, work_id: str) -> str:
        return reverse("admin:runs_run_change", args=[work_id])
