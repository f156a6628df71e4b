"""One call of a tool is one run."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import asdict, replace
from typing import Annotated, Any

from mcp.server import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_PARAMS, CallToolRequestParams, CallToolResult, TextContent
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import BaseModel, ConfigDict, Field

from agents.chat.mcp.cancelling import remember_call
from agents.chat.mcp.listing import agent_behind
from agents.chat.whereabouts import over_profile
from agents.runs.delegation import tree
from agents.runs.delegation.children import doubts_about
from agents.runs.events import CallsSent, ChildEvent, RunEnded, RunEvent, ToolProgress
from agents.runs.live import LiveRun
from agents.runs.models import Run
from agents.runs.opening import TurnRequest
from agents.runs.turns import start_turn
from core.api.errors import as_app_error
from core.database import database_visit
from core.errors import AppError, NotFound
from core.money import money
from core.parsing import parse_as
from core.text import storable, storable_json
from core.tracing.propagation import TRACEPARENT, continuing
from providers.calls import Note, ReasoningDelta, TextDelta, Usage
from providers.messages import Json
from providers.tools.mcp import peers
from providers.tools.tool import Mode

CALLER = "agentconsole.mcp_caller"  # a key of the ASGI scope
SESSION_HEADER = "mcp-session-id"
REPEAT_SECONDS = 5  # some clients give up on a call that shows no progress

Context = ServerRequestContext[Any, Any]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    question: Annotated[str, Field(pattern=r"\S")]


async def call_agent(context: Context, params: CallToolRequestParams) -> CallToolResult:
    unknown = MCPError(INVALID_PARAMS, f"There is no tool “{storable(params.name)[:200]}”.")
    if (agent := agent_behind(params.name)) is None:
        raise unknown
    # A task of its own, so that a client that leaves while the run is being opened still stops it.
    starting = asyncio.create_task(_start(context, agent, params.arguments or {}))
    try:
        run = await asyncio.shield(starting)
        await _tell_progress(run, context.session.report_progress)
        return await _result(run, await asyncio.shield(run.ended))
    except NotFound:
        raise unknown from None
    except Exception as exception:
        return _refusal(as_app_error(exception))
    finally:
        starting.add_done_callback(_stop)


async def _start(context: Context, agent: str, arguments: Json) -> LiveRun:
    question = parse_as(Arguments, storable_json(arguments)).question
    inherited = peers.inherit(context.meta)
    mode, rehearsal = peers.rehearsal_in(context.meta)
    request: Any = context.request
    header = request.headers.get
    caller, notes = over_profile(
        request.scope[CALLER], header("Accept-Language", ""), header("X-Timezone", "")
    )
    asked = TurnRequest(agent, question, notes=notes, inherited=inherited, is_from_outside=True)
    asked = replace(asked, mode=mode, rehearsal=rehearsal, unattended=mode is not Mode.LIVE)
    with continuing((context.meta or {}).get(TRACEPARENT)):
        run = await start_turn(caller, asked)
    if context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS:
        await remember_call(caller, header(SESSION_HEADER, ""), context.request_id, run.id)
    return run


def _stop(starting: asyncio.Task[LiveRun]) -> None:
    if not (starting.cancelled() or starting.exception()):
        starting.result().stop()


async def _tell_progress(run: LiveRun, report: Callable[..., Awaitable[None]]) -> None:
    count, told, told_at = 0, "", 0.0
    async with aclosing(run.feed.read()) as events:
        async for event in events:
            doing = _doing(run.agent_name, event)
            if doing and (doing != told or time.monotonic() - told_at > REPEAT_SECONDS):
                count, told, told_at = count + 1, doing, time.monotonic()
                await report(count, None, doing)


def _doing(agent: str, event: RunEvent) -> str | None:
    match event:
        case ChildEvent():
            return _doing(event.agent, event.event)
        case ReasoningDelta():
            return f"{agent} is thinking."
        case TextDelta():
            return f"{agent} is answering."
        case CallsSent(steps):
            names = ", ".join(step.agent or step.tool or "a tool" for step in steps)
            return f"{agent} calls {names}."
        case ToolProgress():
            return event.message or f"{agent} is waiting for a tool."
    return None


async def _result(run: LiveRun, ending: RunEnded) -> CallToolResult:
    is_error, text = True, ending.error.message if ending.error else "The run was cancelled."
    notes = run.progress.notes
    if ending.status == "succeeded":
        is_error, text, notes = False, run.progress.answer, [*notes, *doubts_about(run)]
    elif ending.status == "waiting":
        # A client refuses a success that lacks the output which the tool's schema promises.
        is_error = run.turn.agent.spec.output_schema is not None
        text = (
            "The run is waiting for approval of a tool call, and goes on once that is decided. "
            f"Do not ask again: its answer will be at /api/v1/runs/{run.id}."
        )
    report = {
        "id": str(run.id),
        "status": ending.status,
        **_account(ending.usage, notes),
        "rounds": run.budget.rounds,
        "tool_calls": run.budget.tool_calls,
        "called_agents": [run.agent_name],
    }
    if run.progress.calls:
        report |= await _called_in(run)
    return CallToolResult(
        content=[TextContent(text=text)],
        structured_content=ending.output,
        is_error=is_error,
        _meta={peers.RUN: report},
    )


@database_visit
def _called_in(run: LiveRun) -> Json:
    runs = [each for top in Run.objects.filter(id=run.id) for each in tree.tree_of(top)]
    return {
        "called_agents": [run.agent_name, *tree.called_agents(runs)][: peers.MOST_LISTED],
        "called_tools": tree.called_tools(runs)[: peers.MOST_LISTED],
    }


def _refusal(error: AppError) -> CallToolResult:
    return CallToolResult(
        content=[TextContent(text=error.message)],
        is_error=True,
        _meta={peers.RUN: _account(Usage(), [Note(error.code, error.message)])},
    )


def _account(usage: Usage, notes: list[Note]) -> Json:
    cost = None if usage.cost_usd is None else money(usage.cost_usd)
    return {
        "usage": asdict(usage) | {"cost_usd": cost},
        "notes": [asdict(note) for note in notes[: peers.MOST_LISTED]],
    }
