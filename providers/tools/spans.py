"""The span of a tool call."""

from collections.abc import Callable, Coroutine
from functools import partial, wraps
from typing import Any

from core.tracing.spans import Content, current_span, within
from providers.tools.tool import CallContext, Output, Suspension, Tool

Invoke = Callable[[Tool, str, CallContext], Coroutine[Any, Any, Output | Suspension]]


def traced_tool_call(invoke: Invoke) -> Invoke:
    @wraps(invoke)
    async def traced(tool: Tool, arguments: str, context: CallContext) -> Output | Suspension:
        if (parent := current_span()) is None:
            return await invoke(tool, arguments, context)
        name = f"{tool.server}.{tool.name}" if tool.server else tool.name
        attributes = {
            "gen_ai.tool.name": name,
            "gen_ai.tool.call.id": context.call_id or None,
            "gen_ai.tool.type": "extension" if tool.server else "function",
            "agentconsole.step": context.step or None,
        }
        span = parent.child("execute_tool", name, attributes)
        span.content = partial(Content, arguments)
        with span.timing(), within(span):
            outcome = await invoke(tool, arguments, context)
            if isinstance(outcome, Suspension):
                span.attributes["agentconsole.waiting"] = True
            else:
                span.content = partial(Content, arguments, outcome.content)
                if outcome.is_error:
                    span.fail("tool_error", outcome.content[:1000])
        return outcome

    return traced
