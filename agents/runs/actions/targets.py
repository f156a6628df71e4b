"""Hands an event to a tool, a handler or a database function. Each gives its result as text."""

import inspect
import json
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from asgiref.sync import async_to_sync
from django.db import DatabaseError, connection
from psycopg import sql

from agents.handlers import Handler, installed_handlers
from agents.models import Agent
from agents.runs.models import FiredAction
from agents.runs.rights import by_same_token
from agents.services.functions import callable_function
from agents.spec import AgentSpec, BindingSpec
from core.accounts.caller import Caller
from core.errors import AppError
from providers.budget import LONE_CALL_STEPS, RunBudget
from providers.messages import Json
from providers.tools.binding import ServerBinding, bind
from providers.tools.invoke import invoke, parse_arguments
from providers.tools.tool import CallContext, Output
from providers.tools.toolbox import open_toolbox

logger = logging.getLogger(__name__)

Send = Callable[[], str]


class ActionFailed(AppError):
    status = 502
    code = "action_failed"


class Guarded(Exception):
    """The tool needs approval, and was not called."""

    def __init__(self, arguments_json: str) -> None:
        self.arguments_json = arguments_json


def event_of(action: FiredAction) -> Json:
    run = action.run
    ids = {"run": str(run.id), "conversation": str(run.conversation_id)}
    return {**ids, "agent": run.agent_name, "output": run.output}


def arguments_for(input_schema: Json, event: Json) -> Json:
    """A tool written for the event gets it. Any other gets the output's fields that it names."""
    named = input_schema.get("properties")
    if not named:
        return {} if input_schema.get("additionalProperties") is False else event
    offered = event if "output" in named else event["output"] | event
    return {name: offered[name] for name in named if name in offered}


def to_tool(action: FiredAction, caller: Caller) -> Send:
    name, _, tool = action.target.partition(".")
    server = action.server
    if server is None or server.archived_at:
        raise ActionFailed(f"The server “{name}” has been deleted.")
    bound = agents_binding(action)
    if action.approval:
        caller = _still_entitled(caller, action)
    binding = replace(bind(caller, [server.id])[server.id], name=name, allowed=(tool,))
    binding = replace(binding, approve=binding.approve + (bound.approve if bound else ()))
    approved = action.approval.arguments_json if action.approval else None
    budget = RunBudget(steps=LONE_CALL_STEPS)
    calling = CallContext(caller, (action.run.agent_name,), budget, is_approved=bool(approved))
    return partial(async_to_sync(_call_tool), binding, event_of(action), approved, calling)


def agents_binding(action: FiredAction) -> BindingSpec | None:
    """How the run's revision binds the action's server, if it does."""
    run = action.run
    if run.agent is None:
        raise ActionFailed(f"The agent “{run.agent_name}” has been deleted.")
    spec = AgentSpec.model_validate(run.agent.revisions.get(number=run.revision).spec)
    return next((bound for bound in spec.tools if bound.server_id == action.server_id), None)


def _still_entitled(caller: Caller, action: FiredAction) -> Caller:
    usable = Agent.objects.visible_to(caller).filter(enabled=True, archived_at=None)
    if not usable.filter(runs=action.run).exists():
        raise ActionFailed(f"The caller can no longer use the agent “{action.run.agent_name}”.")
    return by_same_token(caller, action.token_id)


async def _call_tool(
    binding: ServerBinding, event: Json, approved: str | None, calling: CallContext
) -> str:
    async with open_toolbox([binding]) as box:
        if not box.tools:
            raise ActionFailed(box.notes[0].message, code=box.notes[0].code)
        tool = next(iter(box.tools.values()))
        given = arguments_for(tool.input_schema, event)
        arguments = approved or json.dumps(given, ensure_ascii=False)
        outcome = await invoke(tool, arguments, calling)
    if not isinstance(outcome, Output):
        raise Guarded(json.dumps(parse_arguments(arguments), ensure_ascii=False))
    if outcome.is_error:
        raise ActionFailed(outcome.content)
    return outcome.content


def to_handler(action: FiredAction) -> Send:
    if not (handler := installed_handlers().get(action.target)):
        raise ActionFailed(f"No installed package has the handler “{action.target}”.")
    return partial(_call_handler, handler, event_of(action))


def _call_handler(handler: Handler, event: Json) -> str:
    try:
        result = (async_to_sync(handler) if inspect.iscoroutinefunction(handler) else handler)(
            event
        )
    except ValueError as error:
        raise ActionFailed(str(error) or "The handler refused the output.") from error
    except Exception as error:
        logger.exception("The handler of run %s failed", event["run"])
        # Only its type, since the text of an unforeseen error may hold a secret.
        said = f"The handler raised {type(error).__name__}. The worker's log has the details."
        raise ActionFailed(said) from error
    if result is None or isinstance(result, str):
        return result or ""
    return json.dumps(result, ensure_ascii=False, default=str)


def call_function(action: FiredAction) -> str:
    """Inside the caller's transaction, which a failure must roll back."""
    function = callable_function(action.target)
    call = sql.SQL("SELECT {}({}::jsonb)::text").format(
        sql.Identifier(*function.schema_and_name), json.dumps(event_of(action))
    )
    limit = f"{function.timeout_seconds}s"
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT set_config('statement_timeout', %s, true)", [limit])
            cursor.execute(call.as_string(connection.connection))
            (result,) = cursor.fetchone()
            cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")  # its failures too, and on its clock
    except DatabaseError as error:
        if connection.connection.broken:
            raise  # nothing was committed, so the job may try again
        raise ActionFailed(str(error).partition("\n")[0]) from error
    return result or ""
