"""A model call that a job makes about a conversation, such as to summarize it.

It is a run in mode `upkeep`, so it is priced and traced like any other, but is in no list of
real runs. It goes when the conversation does.
"""

from collections.abc import Sequence
from dataclasses import replace

from agents.runs.events import RunEnded
from agents.runs.models import CONTEXT_JSON, Conversation, Message, Role
from agents.runs.opening import Turn, new_run
from agents.runs.serving import ServedAgent
from agents.runs.staging import Staging
from agents.runs.steps import Context
from agents.runs.unattended import run_to_end
from core.errors import NotFound
from core.jobs import RunningJob
from providers import messages
from providers.calls import Note
from providers.messages import Json, Text
from providers.tools.tool import Mode
from providers.tools.toolbox import Toolbox


def ask_about(
    job: RunningJob,
    conversation: Conversation,
    agent: ServedAgent,
    *,
    system: str,
    material: Sequence[str],
    question: str,
    contract: Json | None = None,
) -> tuple[RunEnded, list[Note]]:
    """Asks `agent`'s model, with no tools, as the job's owner and on that agent's account.

    If the provider finds it too long, `material` is cut, with a note. `question` never is.
    """
    caller = job.spender
    agent = replace(agent, spec=agent.spec.model_copy(update={"output_schema": contract}))
    asking = messages.Message("user", tuple(Text(text) for text in (*material, question)))
    context = Context(system, (asking,))
    with job.committing():
        if not Conversation.objects.filter(id=conversation.id).select_for_update(no_key=True):
            raise NotFound("The conversation has been deleted.")
        aside = Conversation.objects.create(
            owner_id=caller.user_id,
            agent_id=agent.id,
            title="Upkeep",
            is_unattended=True,
            document_id=conversation.document_id,
            copy_of_id=conversation.id,
        )
        run = new_run(caller, agent, aside.id, Mode.UPKEEP)
        run.context_json = CONTEXT_JSON.dump_json(context).decode()
        run.save(force_insert=True)
        asked = Message.objects.create(conversation=aside, run=run, role=Role.USER, text=question)
    turn = Turn(
        run.id,
        aside.id,
        caller,
        agent,
        earlier=(),
        asked=asked,
        instructions="",
        notes=(),
        use_tools=False,
        has_attachments=False,
        place=run.place,
        mode=Mode.UPKEEP,
        staging=Staging(context, Toolbox({}, []), lambda calls: None),
    )
    ending = run_to_end(job, turn)
    stored = aside.runs.values_list("notes", flat=True).first() or []
    return ending, [Note(**note) for note in stored]
