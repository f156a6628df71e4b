"""The job that begins a started run. However often it is attempted, only one attempt does."""

from dataclasses import replace
from uuid import UUID

from django.db import models

from agents.runs import leases, store
from agents.runs.events import Failure
from agents.runs.models import Role, Run, RunStatus, Start
from agents.runs.opening import Turn
from agents.runs.rights import by_same_token
from agents.runs.serving import serve_again
from agents.runs.skills.choosing import choose_skills
from agents.runs.summaries.past import stored_past
from agents.runs.unattended import let_run
from core.accounts.caller import Caller
from core.errors import AppError, NotFound
from core.jobs import RunningJob, job_kind
from providers.calls import Note


def _give_up(error: AppError, run: str) -> None:
    for stored in _unclaimed(run):
        if error.code == "cancelled":
            store.end_from_outside(stored, "cancelled")
        else:
            failure = Failure(error.code, error.message, error.status)
            store.end_from_outside(stored, "failed", failure)


@job_kind("background_run", on_give_up=_give_up)
def run_in_background(job: RunningJob, run: str) -> None:
    """If the attempt that took the lease is lost, the lease runs out and the run is interrupted."""
    with job.committing():
        if (stored := _unclaimed(run).first()) is None:
            return
        turn = _turn_of(job.caller, stored)
        Run.objects.filter(id=stored.id).update(lease_expires_at=leases.LEASE_END)
    let_run(turn)


def _unclaimed(run: str) -> models.QuerySet[Run]:
    waiting = Run.objects.filter(status=RunStatus.RUNNING, lease_expires_at=None, leg=0)
    return waiting.filter(id=UUID(run)).select_for_update(no_key=True)


def _turn_of(caller: Caller, run: Run) -> Turn:
    """The turn as it was opened, within the rights and switches of now."""
    if run.agent is None:
        raise NotFound(f"The agent {run.agent_name} has been deleted.", code="model_not_found")
    start, conversation = Start.objects.get(run=run), run.conversation
    profile = replace(caller.profile, locale=start.locale, timezone=start.timezone)
    caller = by_same_token(replace(caller, profile=profile), start.token_id)
    agent = serve_again(caller, run.agent, run.revision, start.pin)
    if not start.use_tools:
        agent = replace(agent, servers=(), sub_agents=())
    asked = run.messages.get(role=Role.USER)
    past = stored_past(conversation, agent.spec.context_policy, before=asked.id)
    skills = choose_skills(caller, agent.spec, asked.text, start.use_tools)
    return Turn(
        run.id,
        conversation.id,
        caller,
        agent,
        earlier=past.shown,
        asked=asked,
        instructions=start.instructions,
        notes=[*(Note(**note) for note in run.notes), *agent.shelf.notes, *skills.notes],
        use_tools=start.use_tools,
        has_attachments=conversation.has_attachments,
        skills=skills,
        place=run.place,
        past=past,
    )
