"""The spans of model calls. Outside a traced run, these wrappers step aside."""

import time
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, contextmanager
from functools import partial, wraps
from urllib.parse import urlsplit

from core.tracing.spans import Attributes, Content, Span, current_span
from providers.budget import RunBudget
from providers.calls import Accepted, Endpoint, ModelEvent, Reply, Request, Usage
from providers.messages import Message, Part, PrivateText, Reasoning, Text, ToolCall, ToolResult

ModelCall = Callable[[Endpoint, Request, RunBudget], AsyncGenerator[ModelEvent, None]]

_KNOWN_PROVIDERS = {
    "openai": "openai",
    "anthropic": "anthropic",
    "mistral": "mistral_ai",
    "azure": "azure.ai.openai",
}
_FINISH_REASONS = {"end": "stop", "max_tokens": "length", "refusal": "content_filter"}


def traced_model_call(call: ModelCall) -> ModelCall:
    @wraps(call)
    def traced(
        endpoint: Endpoint, request: Request, budget: RunBudget
    ) -> AsyncGenerator[ModelEvent, None]:
        events, parent = call(endpoint, request, budget), current_span()
        return _watched(parent, endpoint, request, events) if parent else events

    return traced


@contextmanager
def embedding_span(endpoint: Endpoint) -> Iterator[Attributes]:
    """Gives its attributes, to add to."""
    if parent := current_span():
        with parent.child("embeddings", endpoint.api_name, of_model(endpoint)).timing() as span:
            yield span.attributes
    else:
        yield {}


def of_model(endpoint: Endpoint) -> Attributes:
    connection = endpoint.connection
    return {
        "gen_ai.provider.name": _KNOWN_PROVIDERS.get(connection.kind, connection.provider),
        "gen_ai.request.model": endpoint.api_name,
        "server.address": urlsplit(connection.base_url).hostname,
    }


def of_usage(usage: Usage, prefix: str = "gen_ai") -> Attributes:
    return {
        f"{prefix}.usage.input_tokens": usage.input_tokens,
        f"{prefix}.usage.output_tokens": usage.output_tokens,
        f"{prefix}.usage.cache_read.input_tokens": usage.cache_read_tokens or None,
        f"{prefix}.usage.cache_write.input_tokens": usage.cache_write_tokens or None,
        f"{prefix}.usage.reasoning.output_tokens": usage.reasoning_tokens or None,
        "agentconsole.cost_usd": None if usage.cost_usd is None else float(usage.cost_usd),
    }


async def _watched(
    parent: Span, endpoint: Endpoint, request: Request, events: AsyncGenerator[ModelEvent, None]
) -> AsyncGenerator[ModelEvent, None]:
    settings = {
        "gen_ai.request.max_tokens": request.max_tokens,
        "gen_ai.request.temperature": request.temperature,
        "gen_ai.request.top_p": request.top_p,
        "gen_ai.output.type": "json" if request.output_schema else None,
    }
    span = parent.child("chat", endpoint.api_name, of_model(endpoint) | settings)
    span.content = partial(_exchange, request, None)
    with span.timing():
        async with aclosing(events):
            async for event in events:
                if isinstance(event, Accepted):
                    seconds = (time.time_ns() - span.started_ns) / 1e9
                    span.attributes["gen_ai.response.time_to_first_chunk"] = seconds
                elif isinstance(event, Reply):
                    span.attributes |= of_usage(event.usage)
                    span.attributes["gen_ai.response.finish_reasons"] = [_finish_reason(event)]
                    span.content = partial(_exchange, request, event)
                yield event


def _finish_reason(reply: Reply) -> str:
    is_calling = reply.stop == "end" and reply.message.calls
    return "tool_call" if is_calling else _FINISH_REASONS[reply.stop]


def _exchange(request: Request, reply: Reply | None) -> Content:
    said = [_message(reply.message) | {"finish_reason": _finish_reason(reply)}] if reply else []
    messages = [_without_private(message) for message in request.messages]
    return Content(
        input=next((each.text for each in reversed(messages) if each.role == "user"), ""),
        output=reply.message.text if reply else "",
        system=request.system,
        input_messages=[_message(message) for message in messages],
        output_messages=said,
    )


def _without_private(message: Message) -> Message:
    parts = (Text("[Private]") if isinstance(p, PrivateText) else p for p in message.parts)
    return Message(message.role, tuple(parts))


def _message(message: Message) -> Attributes:
    return {"role": message.role, "parts": [_part(part) for part in message.parts]}


def _part(part: Part) -> Attributes:
    match part:
        case Text() | Reasoning():
            return {"type": part.kind, "content": part.text}
        case ToolCall(id, name, arguments):
            return {"type": "tool_call", "id": id, "name": name, "arguments": arguments}
        case ToolResult(id, content):
            return {"type": "tool_call_response", "id": id, "response": content}
    return {"type": "image", "mime_type": part.media_type}  # never its bytes
