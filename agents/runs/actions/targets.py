"""Hands an event to the target of a chained action. Each kind gives its result as text."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from asgiref.sync import async_to_sync

from agents.chaining import CHAINED_WORK
from agents.handlers import Handler, HandlerFailed, call_handler, installed_handlers
from agents.models import Agent, Revision
from agents.runs.models import FiredAction
from agents.runs.rights import by_same_token
from agents.services.functions import FunctionFailed, call_function, callable_function
from agents.spec import AgentSpec, BindingSpec
from core.accounts.caller import Caller
from core.errors import AppError
from providers.budget import lone_call_budget
from providers.messages import Json
from providers.tools.binding import ServerBinding, bind
from providers.tools.invoke import invoke, parse_arguments
from providers.tools.tool import CallContext, Output
from providers.tools.toolbox import open_toolbox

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
    budget = lone_call_budget(caller)
    calling = CallContext(caller, (action.run.agent_name,), budget, is_approved=bool(approved))
    return partial(async_to_sync(_call_tool), binding, event_of(action), approved, calling)


def agents_binding(action: FiredAction) -> BindingSpec | None:
    """How the run's revision binds the action's server. A retry also heeds the served guards."""
    run = action.run
    if run.agent is None:
        raise ActionFailed(f"The agent “{run.agent_name}” has been deleted.")
    revisions, published = run.agent.revisions, run.agent.published
    then = _binding_in(revisions.get(number=run.revision), action.server_id)
    if not action.retries:
        return then
    served = revisions.get(number=published) if published else revisions.latest("number")
    now = _binding_in(served, action.server_id)
    if then and now:
        return now.model_copy(update={"approve": then.approve + now.approve})
    return then or now


def _binding_in(revision: Revision, server_id: int | None) -> BindingSpec | None:
    spec = AgentSpec.model_validate(revision.spec)
    return next((bound for bound in spec.tools if bound.server_id == server_id), None)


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
        raise ActionFailed(
            f"No installed package has the handler “{action.target}”."
            " Have the operator install its package, or give the agent another action."
        )
    return partial(_call_handler, handler, event_of(action))


def _call_handler(handler: Handler, event: Json) -> str:
    try:
        result = call_handler(handler, event)
    except HandlerFailed as error:
        raise ActionFailed(error.message) from error
    if result is None or isinstance(result, str):
        return result or ""
    return json.dumps(result, ensure_ascii=False, default=str)


def carry_out(action: FiredAction, caller: Caller) -> str:
    """One that only writes rows, inside the caller's transaction, which a failure rolls back."""
    if work := CHAINED_WORK.get(action.kind):
        caller, agent = _still_entitled(caller, action), Agent.objects.get(runs=action.run)
        return work.start(caller, agent, action.target, event_of(action))
    function = callable_function(action.target)
    try:
        return call_function(function, event_of(action), function.timeout_seconds) or ""
    except FunctionFailed as error:
        raise ActionFailed(error.message) from error
