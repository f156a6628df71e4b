"""The one door for every tool call. Whatever goes wrong comes back as a result for the model."""

import asyncio
import json
import logging
import math
from dataclasses import replace

from core.errors import AppError, Invalid
from core.text import storable, storable_json
from providers.calls import Note
from providers.messages import Json
from providers.tools.checking import mistakes_in
from providers.tools.spans import traced_tool_call
from providers.tools.tool import CallContext, Mishap, Mode, Output, Suspension, Tool, spellings

logger = logging.getLogger(__name__)

CALL_SECONDS = 120
MAX_RESULT_CHARS = 40_000
NOT_RECORDED = Output("The tool was not run, because this is a replay.")


@traced_tool_call
async def invoke(tool: Tool, arguments: str, context: CallContext) -> Output | Suspension:
    # Nothing is awaited before this, so parallel calls take their steps in order.
    if not (context.is_resumed or context.budget.take_tool_call()):
        refusal = "The step limit is reached, so the tool was not run. Answer without it."
        return Output(refusal, is_error=True, was_made=False)
    if context.mode is Mode.REPLAY:
        recorded = context.rehearsal.recorded
        return recorded(context.step) if recorded else NOT_RECORDED
    try:
        result = await _run(tool, arguments, context)
    except TimeoutError:
        late = f"The tool did not answer within {_seconds(tool):g} seconds.{doubt_about(tool)}"
        result = _failure(late, Mishap.UNANSWERED) if tool.server else _our_failure(tool, late)
    except AppError as error:
        result = _failure(error.message)
    except Exception:
        logger.exception("The tool %r failed", tool.name)
        result = _our_failure(tool, "The tool failed with an internal error.")
    limit = context.max_result_chars or MAX_RESULT_CHARS
    return _fit(result, tool, limit) if isinstance(result, Output) else result


async def _run(tool: Tool, arguments: str, context: CallContext) -> Output | Suspension:
    values = parse_arguments(arguments)
    if not tool.checks_arguments and (mistakes := mistakes_in(values, tool)):
        raise Invalid("\n".join(["The arguments do not fit the tool's schema:", *mistakes]))
    if context.mode is not Mode.LIVE and (reason := _why_held_back(tool, context)):
        return Output(f"The tool was not run, because {reason} and this is an evaluation.")
    if tool.needs_approval and not context.is_approved:
        return Suspension("It needs approval.")
    if tool.agent and not tool.server:  # a child keeps to the time of its tree
        return await tool.run(values, context)
    async with asyncio.timeout(_seconds(tool)):
        return await tool.run(values, context)


def _why_held_back(tool: Tool, context: CallContext) -> str | None:
    is_live = spellings(tool.server, tool.name) & context.rehearsal.live_tools
    if not (tool.read_only or tool.rehearses or is_live):
        return "it may write"
    return "it needs approval" if tool.needs_approval else None  # which nobody is there to give


def _seconds(tool: Tool) -> float:
    return tool.seconds or CALL_SECONDS


def parse_arguments(arguments: str) -> Json:
    try:
        values = storable_json(
            json.loads(arguments.strip() or "{}", parse_float=_finite, parse_constant=_finite)
        )
    except (ValueError, RecursionError) as error:
        raise Invalid(f"The arguments are not valid JSON: {error}.") from None
    if not isinstance(values, dict):
        raise Invalid('The arguments must be one JSON object, such as {"name": "value"}.')
    return values


def _finite(literal: str) -> float:
    number = float(literal)
    if not math.isfinite(number):
        raise ValueError(f"{literal} is not a finite number")
    return number


def _failure(message: str, mishap: Mishap | None = None) -> Output:
    return Output(message, is_error=True, mishap=mishap)


def _our_failure(tool: Tool, message: str) -> Output:
    """Neither the model's mistake nor a server's, so people must hear of it."""
    note = Note("tool_broken", f"{tool.name}: {message}")
    return replace(_failure(message, Mishap.UNANSWERED), notes=(note,))


def doubt_about(tool: Tool) -> str:
    """To follow the news that a call gave no answer."""
    return "" if tool.read_only else " It may still have taken effect."


def _fit(output: Output, tool: Tool, limit: int) -> Output:
    content = storable(output.content)
    if len(content) <= limit:
        return replace(output, content=content)
    marker = f"\n[Cut: these are the first {limit:,} of {len(content):,} characters.]"
    cut = Note("result_cut", f"The result of {tool.name} was too long, and was cut.")
    return replace(output, content=content[:limit] + marker, notes=(*output.notes, cut))
