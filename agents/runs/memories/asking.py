"""The model call of a reflection. Its run keeps the cost but no words, since editors read runs."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import asdict

from asgiref.sync import async_to_sync
from django.utils import timezone

from agents.runs.models import CONTEXT_JSON, Conversation, RunStatus
from agents.runs.opening import new_run
from agents.runs.paying import account_for
from agents.runs.serving import ServedAgent
from agents.runs.steps import Context
from core.errors import AppError
from core.jobs import RunningJob
from providers.budget import RunBudget
from providers.calls import DEFAULT_MAX_TOKENS, Endpoint, Note, Reply, Request
from providers.gateway import call_model
from providers.messages import Message, Text
from providers.pricing import context_tokens
from providers.tools.tool import Mode

NOT_KEPT = Message("user", (Text("[The words of a reflection are not kept.]"),))


def ask_privately(
    job: RunningJob,
    conversation: Conversation,
    agent: ServedAgent,
    *,
    system: str,
    question: str,
    notes: Sequence[Note],
) -> str:
    caller = job.spender
    window = context_tokens(agent.endpoint)
    most = min(DEFAULT_MAX_TOKENS, window // 4) if window else DEFAULT_MAX_TOKENS
    request = Request(system, (Message("user", (Text(question),)),), max_tokens=most)
    aside = Conversation(
        owner_id=caller.user_id,
        agent_id=agent.id,
        title="Upkeep",
        is_unattended=True,
        copy_of_id=conversation.id,
    )
    run = new_run(caller, agent, aside.id, Mode.UPKEEP)
    budget = RunBudget(steps=1, account=account_for(caller, agent, Mode.UPKEEP, run.id))
    run.context_json = CONTEXT_JSON.dump_json(Context(system, (NOT_KEPT,))).decode()
    run.status, run.notes, run.trace_id = RunStatus.FAILED, list(map(asdict, notes)), ""
    job.require_wanted()
    try:
        answer = async_to_sync(_reply_to)(agent.endpoint, request, budget)
    except AppError as error:
        run.error = {"code": error.code, "message": error.message}
        raise
    else:
        run.status = RunStatus.SUCCEEDED
        return answer
    finally:
        for column, value in {**asdict(budget.spent), "finished_at": timezone.now()}.items():
            setattr(run, column, value)
        with job.committing():
            if Conversation.objects.filter(id=conversation.id).select_for_update(no_key=True):
                aside.save(force_insert=True)
                run.save(force_insert=True)


async def _reply_to(endpoint: Endpoint, request: Request, budget: RunBudget) -> str:
    async with aclosing(call_model(endpoint, request, budget)) as events:
        return "".join([event.message.text async for event in events if isinstance(event, Reply)])
