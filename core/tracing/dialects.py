"""A span's attributes: the GenAI conventions for every backend, and what some read besides."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from core.tracing.spans import Attributes, Content, Span

Dialect = Callable[[Span, Content], Attributes]

_OPENINFERENCE_KINDS = {
    "invoke_agent": "AGENT",
    "chat": "LLM",
    "execute_tool": "TOOL",
    "retrieval": "RETRIEVER",
    "embeddings": "EMBEDDING",
}
_OPENINFERENCE_NAMES = {
    "gen_ai.conversation.id": "session.id",
    "gen_ai.tool.name": "tool.name",
}
_OPENINFERENCE_LLM_NAMES = {
    "gen_ai.request.model": "llm.model_name",
    "gen_ai.provider.name": "llm.provider",
    "gen_ai.usage.input_tokens": "llm.token_count.prompt",
    "gen_ai.usage.output_tokens": "llm.token_count.completion",
    "gen_ai.usage.cache_read.input_tokens": "llm.token_count.prompt_details.cache_read",
    "gen_ai.usage.cache_write.input_tokens": "llm.token_count.prompt_details.cache_write",
    "gen_ai.usage.reasoning.output_tokens": "llm.token_count.completion_details.reasoning",
    "agentconsole.cost_usd": "llm.cost.total",
}
_LANGFUSE_TYPES = {
    "invoke_agent": "agent",
    "chat": "generation",
    "execute_tool": "tool",
    "retrieval": "retriever",
    "embeddings": "embedding",
}


def gen_ai(span: Span, content: Content) -> Attributes:
    said = {
        "gen_ai.system_instructions": _json(_text_parts(content.system)),
        "gen_ai.input.messages": _json(content.input_messages),
        "gen_ai.output.messages": _json(content.output_messages),
        "gen_ai.retrieval.documents": _json(content.documents),
    }
    if span.operation == "execute_tool":
        said["gen_ai.tool.call.arguments"] = content.input or None
        said["gen_ai.tool.call.result"] = content.output or None
    elif span.operation == "retrieval":
        said["gen_ai.retrieval.query.text"] = content.input or None
    return {
        "gen_ai.operation.name": span.operation,
        "error.type": span.error_code or None,
        **span.shared,
        **span.attributes,
        **said,
    }


def openinference(span: Span, content: Content) -> Attributes:
    known = span.shared | span.attributes
    written = {theirs: known.get(ours) for ours, theirs in _OPENINFERENCE_NAMES.items()}
    if span.operation == "chat":
        written |= {theirs: known.get(ours) for ours, theirs in _OPENINFERENCE_LLM_NAMES.items()}
        if (prompt := written["llm.token_count.prompt"]) is not None:
            written["llm.token_count.total"] = prompt + known["gen_ai.usage.output_tokens"]
        written |= _flattened("llm.input_messages", _with_system(content))
        written |= _flattened("llm.output_messages", content.output_messages)
    elif span.operation == "embeddings":
        written["embedding.model_name"] = span.subject
    elif span.operation == "invoke_agent":
        written["agent.name"] = span.subject
    for number, document in enumerate(content.documents):
        stem = f"retrieval.documents.{number}.document"
        written[f"{stem}.id"], written[f"{stem}.content"] = document["id"], document["content"]
        written[f"{stem}.metadata"] = _json({"source": document["source"]})
    return written | {
        "openinference.span.kind": _OPENINFERENCE_KINDS[span.operation],
        "input.value": content.input or None,
        "output.value": content.output or None,
    }


def langfuse(span: Span, content: Content) -> Attributes:
    is_chat, cost = span.operation == "chat", span.attributes.get("agentconsole.cost_usd")
    asked = _json(_with_system(content)) if is_chat else content.input
    answered = _json(content.output_messages) if is_chat else content.output
    return {
        "session.id": span.shared.get("gen_ai.conversation.id"),
        "langfuse.observation.type": _LANGFUSE_TYPES[span.operation],
        "langfuse.observation.input": asked or None,
        "langfuse.observation.output": answered or _json(content.documents),
        "langfuse.observation.cost_details": None if cost is None else _json({"total": cost}),
    }


def _with_system(content: Content) -> list[Attributes]:
    system = [{"role": "system", "parts": _text_parts(content.system)}] if content.system else []
    return [*system, *content.input_messages]


def _flattened(prefix: str, messages: Sequence[Attributes]) -> Attributes:
    return {
        f"{prefix}.{number}.message.{key}": value
        for number, message in enumerate(_one_result_each(messages))
        for key, value in message.items()
    }


def _one_result_each(messages: Sequence[Attributes]) -> Iterator[Attributes]:
    """OpenInference's messages, in which a tool's holds a single result."""
    for message in messages:
        role, parts = message["role"], message["parts"]
        if role == "tool":
            for part in parts:
                yield {"role": role, "tool_call_id": part["id"], "content": part["response"]}
            continue
        text = "\n\n".join(part["content"] for part in parts if part["type"] == "text")
        flat = {"role": role, "content": text or None}
        for number, call in enumerate(part for part in parts if part["type"] == "tool_call"):
            stem = f"tool_calls.{number}.tool_call"
            flat[f"{stem}.id"], flat[f"{stem}.function.name"] = call["id"], call["name"]
            flat[f"{stem}.function.arguments"] = call["arguments"]
        yield flat


def _text_parts(text: str) -> list[Attributes]:
    return [{"type": "text", "content": text}] if text else []


def _json(value: Any) -> str | None:
    return json.dumps(value, ensure_ascii=False) if value else None
