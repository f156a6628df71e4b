"""`tool`: one call to a server's tool, with no model."""

import json
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from asgiref.sync import async_to_sync
from django.db import transaction
from django.utils import timezone
from pydantic import Field

from agents.runs.models import ApprovalStatus
from agents.workflows.document.problems import hint
from agents.workflows.engine.results import MAX_RESULT_BYTES, as_json, require_room
from agents.workflows.engine.running import RunningStep
from agents.workflows.expressions.templates import stands_alone
from agents.workflows.kinds import (
    InDoubt,
    Keys,
    Passing,
    Saving,
    StepFailed,
    StepKind,
    Wait,
    step_kind,
)
from agents.workflows.models.run import Attempt
from agents.workflows.steps import asking
from agents.workflows.steps.naming import check_approvers, require_written_out
from agents.workflows.steps.personal import servers_beyond
from agents.workflows.steps.readers import author_of, keep_from_others
from core.accounts.caller import Caller
from core.database import database_visit
from core.errors import Invalid, NotFound
from core.outages import patiently
from core.text import storable_json
from providers.budget import lone_call_budget
from providers.calls import Note
from providers.messages import Json
from providers.tools.binding import ServerBinding, bind
from providers.tools.invoke import invoke
from providers.tools.listing import listing_of, tools_in
from providers.tools.models import MAX_CALL_SECONDS, Listing, Server
from providers.tools.mounts import LASTING_CAUSES, ServerUnavailable
from providers.tools.tool import CallContext, Mishap, Output, Suspension, Tool
from providers.tools.toolbox import open_toolbox

# The editor checks at each pause in typing, which must not be a request to the server each time.
ASK_AGAIN_AFTER = timedelta(seconds=30)
ARGUMENTS_WANTED = "Give the tool's arguments by name, as in {part: A-114}."


class ToolKeys(Keys):
    tool: str = Field(description="Written as server.tool.")
    approvers: str | None = Field(
        default=None, description="The organization that decides, if the server guards the tool."
    )


@step_kind
class ToolStep(StepKind[ToolKeys]):
    name = "tool"
    keys = ToolKeys
    input_help = "A tool takes its arguments as named values, below."
    default_timeout_seconds = MAX_CALL_SECONDS + 60  # so that the server's own timeout decides

    def prepare(self, keys: ToolKeys, caller: Caller) -> None:
        name, _, tool = keys.tool.partition(".")
        server = Server.objects.visible_to(caller).filter(name=name).first()
        if server and tool and _is_worth_asking(listing_of(server), tool):
            binding = bind(caller, [server.id])[server.id]
            # Another connection stores the listing, and cannot see a server that is uncommitted.
            unlisted = replace(binding, last_listed=None)
            transaction.on_commit(lambda: async_to_sync(_record_listing)(unlisted))

    def check(self, keys: ToolKeys, saving: Saving) -> None:
        require_written_out(keys.tool, "tool")
        name, _, tool = keys.tool.partition(".")
        if not (name and tool):
            raise Invalid("Write it as server.tool.", field="tool")
        if not (server := Server.objects.visible_to(saving.caller).filter(name=name).first()):
            raise Invalid(f"There is no server “{name}”.", field="tool")
        listing = listing_of(server)
        offered = [listed.name for listed in tools_in(listing)]
        # A server that has never answered is given the benefit of the doubt.
        if listing and listing.listed_at and tool not in offered:
            problem = f"The server “{name}” has no tool “{tool}”.{hint(tool, offered)}"
            raise Invalid(problem, field="tool")
        is_template = isinstance(saving.input, str) and stands_alone(saving.input)
        if not (is_template or isinstance(saving.input, dict | None)):
            raise Invalid(ARGUMENTS_WANTED, field="input")
        check_approvers(saving.caller, keys.approvers)

    def run(self, keys: ToolKeys, step: RunningStep) -> Any:
        if not isinstance(step.input, dict | None):
            raise Invalid(ARGUMENTS_WANTED, field="input")
        approval = asking.asked_for(step)
        if approval and approval.status == ApprovalStatus.PENDING:
            return Wait()
        if approval and approval.status != ApprovalStatus.APPROVED:
            raise asking.refusal_of(approval)
        server, _, tool = keys.tool.partition(".")
        arguments = approval.arguments_json if approval else as_json(step.input or {})
        calling = CallContext(
            step.caller,
            path=(),
            budget=lone_call_budget(step.caller),
            is_approved=bool(approval),
            max_result_chars=MAX_RESULT_BYTES,
        )
        try:
            outcome = step.wait_for(_call(step, _binding(step, server, tool), arguments, calling))
        finally:
            if calling.budget.spent.input_tokens:  # the tool was another deployment's agent
                step.record_usage(calling.budget.spent)
        if isinstance(outcome, Output):
            require_room(len(outcome.content))
            return result_of(outcome)
        asking.ask(step, keys.approvers, None, server=server, tool=tool, arguments_json=arguments)
        return Wait()

    def abandon(self, attempt: Attempt) -> None:
        asking.withdraw(attempt)


def result_of(output: Output) -> Any:
    """What the server gave as data, or else its text as JSON, or else its text."""
    written: Any = output.content
    with suppress(ValueError, RecursionError):
        parsed = json.loads(output.content)
        json.dumps(parsed, allow_nan=False)
        written = parsed
    match storable_json(output.structured):
        case None:
            return written
        # MCP's Python SDK wraps whatever is not an object, and leaves its text unwrapped.
        case {"result": inner, **others} as whole if not others and whole != written:
            return written if isinstance(inner, str) and isinstance(written, dict | list) else inner
        case whole:
            return whole


def _is_worth_asking(listing: Listing | None, tool: str) -> bool:
    if any(listed.name == tool for listed in tools_in(listing)):
        return False
    return listing is None or listing.checked_at < timezone.now() - ASK_AGAIN_AFTER


async def _record_listing(binding: ServerBinding) -> None:
    async with open_toolbox([binding]):
        pass


def _binding(step: RunningStep, name: str, tool: str) -> ServerBinding:
    """As with an agent, it is not the caller who has to be allowed to bind the server."""
    if server := Server.objects.visible_to(author_of(step.run)).filter(name=name).first():
        keep_from_others(step, lambda other: servers_beyond([server.id]))
        return replace(bind(step.caller, [server.id])[server.id], allowed=(tool,))
    raise NotFound(f"There is no server “{name}” that this workflow may use.")


async def _call(
    step: RunningStep, binding: ServerBinding, arguments: str, calling: CallContext
) -> Output | Suspension:
    async with open_toolbox([binding]) as box:
        if not box.tools:
            raise _not_offered(box.notes[0])
        (tool,) = box.tools.values()
        outcome = await invoke(_announcing(tool, step), arguments, calling)
    if isinstance(outcome, Output) and outcome.is_error:
        raise _failure_of(outcome, tool)
    return outcome


def _announcing(tool: Tool, step: RunningStep) -> Tool:
    """The effect begins only after the arguments and the approval have been checked."""

    async def run(arguments: Json, calling: CallContext) -> Output | Suspension:
        await patiently(database_visit(step.begin_effect))()
        return await tool.run(arguments, calling)

    return tool if tool.read_only else replace(tool, run=run)


def _not_offered(note: Note) -> StepFailed:
    is_passing = note.code == ServerUnavailable.code and not note.message.endswith(LASTING_CAUSES)
    return (Passing if is_passing else StepFailed)(note.message, code=note.code)


def _failure_of(output: Output, tool: Tool) -> StepFailed:
    if output.mishap is None:
        return StepFailed(output.content, code="tool_failed")
    if output.mishap is Mishap.UNANSWERED and not tool.read_only:
        return InDoubt(output.content)
    return Passing(output.content, code=ServerUnavailable.code)
