"""The database visit that begins a child's run, or picks up one that waited."""

from dataclasses import replace

from django.db import transaction

from agents.runs.approvals.reopening import reopen
from agents.runs.catalog.handing import doubts_about_handing, handed_tokens
from agents.runs.models import CONTEXT_JSON, Message, Role, Run, RunStatus
from agents.runs.opening import Turn, new_run
from agents.runs.serving import serve
from agents.runs.skills.choosing import choose_skills
from core.database import database_visit
from core.errors import Conflict
from providers.budget import Inherited
from providers.messages import Json


@database_visit
@transaction.atomic
def open_child(parent: Turn, step: int, name: str, asked: Json, inherited: Inherited) -> Turn:
    above = (*parent.above, parent.run_id)
    # Under this lock, a parent that is ending either finds its child or is seen to have ended.
    going = Run.objects.filter(id=parent.run_id, status=RunStatus.RUNNING)
    if not going.select_for_update(no_key=True).values_list("id"):
        raise Conflict("The run has ended.", code="run_ended")
    begun = Run.objects.filter(parent=parent.run_id, parent_step=step)
    if parent.resumed and (waiting := begun.filter(status=RunStatus.WAITING).first()):
        begun.update(status=RunStatus.RUNNING)
        turn = reopen(parent.caller, waiting)
        holding = parent.holding.below(turn.holding.tokens)
        return replace(turn, above=above, inherited=inherited, holding=holding)

    caller, question, scope = parent.caller, asked["question"], asked.get("scope")
    agent = serve(caller, name)
    doubts = doubts_about_handing(parent, agent.spec, scope)
    run = new_run(caller, agent, parent.conversation_id, parent.mode)
    run.root_id, run.parent_id, run.parent_step = above[0], parent.run_id, step
    run.lease_expires_at = None
    skills = choose_skills(caller, agent.spec, question, use_tools=True)
    turn = Turn(
        run.id,
        parent.conversation_id,
        caller,
        agent,
        earlier=(),
        asked=Message(role=Role.USER, text=question),
        instructions="",
        notes=[*agent.notes, *agent.shelf.notes, *skills.notes, *doubts],
        use_tools=True,
        has_attachments=False,
        skills=skills,
        place=run.place,
        mode=parent.mode,
        rehearsal=parent.rehearsal,
        inherited=inherited,
        above=above,
        holding=parent.holding.below(handed_tokens(parent, scope)),
    )
    run.context_json = CONTEXT_JSON.dump_json(turn.context()).decode()
    run.save(force_insert=True)
    return turn
