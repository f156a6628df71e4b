"""Makes a turn of a run that waited: as it was, within the rights and switches of now."""

from dataclasses import replace

from agents.runs.attachments.images import with_images
from agents.runs.catalog.holding import Holding
from agents.runs.catalog.ledger import Ledger
from agents.runs.checkpoint import CHECKPOINT_JSON, Resumed
from agents.runs.models import Approval, ApprovalStatus, Attachment, Message, Role, Run
from agents.runs.opening import Turn
from agents.runs.retrieval.reading import Reading
from agents.runs.rights import by_same_token
from agents.runs.serving import serve_again
from agents.runs.skills.choosing import choose_skills
from core.accounts.caller import Caller
from core.errors import NotFound
from knowledge.scopes import private_scope
from providers.calls import Note


def reopen(caller: Caller, run: Run) -> Turn:
    if run.agent is None:
        raise NotFound(f"The agent {run.agent_name} has been deleted.", code="model_not_found")
    checkpoint = CHECKPOINT_JSON.validate_python(run.checkpoint)
    caller = by_same_token(caller, checkpoint.token_id)
    agent = serve_again(caller, run.agent, run.revision, checkpoint.pin)
    attached = Attachment.objects.filter(conversation=run.conversation_id)
    files = [] if run.parent_id else list(attached.values_list("id", flat=True))
    reach = agent.shelf.reach
    reach = replace(reach, scopes=(*reach.scopes, *map(private_scope, files)))
    reading = Reading(caller, run, reach)
    context = reading.first_context
    decided = list(Approval.objects.filter(calling_run=run))
    approved = [each for each in decided if each.status == ApprovalStatus.APPROVED]
    resumed = Resumed(
        run.leg,
        checkpoint,
        run.usage,
        replace(context, messages=with_images(context.messages)),
        reading.steps,
        [Note(**note) for note in run.notes],
        frozenset(each.step for each in approved),
        {each.step: refusal_of(each) for each in decided if each not in approved},
    )
    skills = choose_skills(caller, agent.spec, "", use_tools=True)
    expired = [
        Note(
            "approval_expired",
            f"Nobody decided on the call to {each.tool} in time."
            " Ask the agent again if it is still wanted.",
        )
        for each in decided
        if each.status == ApprovalStatus.EXPIRED
    ]
    return Turn(
        run.id,
        run.conversation_id,
        caller,
        agent,
        earlier=(),
        asked=run.messages.filter(role=Role.USER).first() or Message(role=Role.USER),
        instructions="",
        notes=[*agent.notes, *agent.shelf.notes, *skills.notes, *expired],
        use_tools=True,
        has_attachments=bool(files),
        skills=skills,
        place=run.place,
        mode=checkpoint.mode,
        inherited=checkpoint.inherited,
        resumed=resumed,
        holding=Holding(checkpoint.scope_tokens, Ledger(checkpoint.scope_spent)),
    )


def refusal_of(approval: Approval) -> str:
    if approval.status != ApprovalStatus.DENIED:
        return "The call needs approval, and nobody gave it in time, so it was not made."
    reason = f" The reason given: {approval.reason}" if approval.reason else ""
    return f"The call was denied, so it was not made.{reason}"
