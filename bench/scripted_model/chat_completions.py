"""OpenAI's Chat Completions, and Mistral's variant of it."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from bench.scripted_model.script import (
    TOOL_NAME,
    Json,
    Prompt,
    Reply,
    Said,
    blocks_of,
    halves,
    refuse_for_reasoners,
    require,
    require_image,
    require_object,
    require_plain_schema,
    serial,
    text_of,
)

FINISH = {"end": "stop", "calls": "tool_calls", "max_tokens": "length", "refusal": "content_filter"}


def read(body: Json) -> Prompt:
    _check(body)
    if _is_mistral(body):
        _check_mistral(body)
    refuse_for_reasoners(body, "max_tokens", "temperature", "top_p")
    said = [
        Said(m["role"], text_of(m.get("content")), bool(m.get("tool_calls")))
        for m in body["messages"]
    ]
    system = "\n".join(m.text for m in said if m.role in ("system", "developer"))
    tools = [tool["function"]["name"] for tool in body.get("tools") or []]
    return Prompt(body["model"], system, [m for m in said if m.role != "system"], tools)


def _is_mistral(body: Json) -> bool:
    return body["model"].startswith("mistral")


def _check(body: Json) -> None:
    require(body.get("tools") != [], "tools must not be an empty list")
    require(body.get("tools") or "tool_choice" not in body, "tool_choice needs tools")
    for tool in body.get("tools") or []:
        require_plain_schema(tool["function"]["parameters"])
    waiting: set[str] = set()
    for m in body["messages"]:
        if m["role"] == "tool":
            require(m.get("tool_call_id") in waiting, "a tool message must answer an open call")
            waiting.remove(m["tool_call_id"])
            continue
        require(not waiting, f"tool calls were left unanswered: {sorted(waiting)}")
        require(m.get("content") or m.get("tool_calls"), "a message must not be empty")
        for image in blocks_of(m, "image_url"):
            require_image(body, image["image_url"]["url"])
        for call in m.get("tool_calls") or []:
            require(0 < len(call["id"]) <= 40 and call["id"] not in waiting, "illegal call id")
            require(TOOL_NAME.fullmatch(call["function"]["name"]), "illegal tool name")
            require_object(call["function"]["arguments"])
            waiting.add(call["id"])
    require(not waiting, f"tool calls were left unanswered: {sorted(waiting)}")


def _check_mistral(body: Json) -> None:
    unknown = {"max_completion_tokens", "stream_options"} & set(body)
    roles = [m["role"] for m in body["messages"]]
    require(("tool", "user") not in pairwise(roles), "Unexpected role 'user' after role 'tool'")
    require(roles[-1] != "assistant", "Expected last role User or Tool")
    for m in body["messages"]:
        unknown |= set(m) - {"role", "content", "tool_calls", "tool_call_id", "name"}
        for call in m.get("tool_calls") or []:
            unknown |= set(call) - {"id", "type", "function"}
            require(re.fullmatch("[A-Za-z0-9]{9}", call["id"]), "call ids are 9 alphanumerics")
    require(not unknown, f"Extra inputs are not permitted: {sorted(unknown)}")


def events(body: Json, reply: Reply) -> Iterator[Json | str]:
    head = {"id": f"chatcmpl-{next(serial)}", "object": "chat.completion.chunk", "created": 1}
    head["model"] = body["model"]
    mistral = _is_mistral(body)

    def delta(finish: str | None = None, **fields: Any) -> Json:
        return {**head, "choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}

    yield delta(role="assistant", content="")
    for thought in filter(None, halves(reply.reasoning)):
        block = {"type": "thinking", "thinking": [{"type": "text", "text": thought}]}
        yield delta(content=[block]) if mistral else delta(reasoning_content=thought)
    for piece in reply.pieces:
        yield delta(content=piece)
    for index, (number, name, arguments) in enumerate(reply.calls):
        first, second = halves(arguments)
        call = {"index": index, "id": number if mistral else f"call_{number}", "type": "function"}
        yield delta(tool_calls=[{**call, "function": {"name": name, "arguments": first}}])
        yield delta(tool_calls=[{"index": index, "function": {"arguments": second}}])
    yield delta(FINISH[reply.stop])
    if reply.usage and (mistral or body.get("stream_options", {}).get("include_usage")):
        yield {**head, "choices": [], "usage": _usage(reply.usage)}
    yield "data: [DONE]\n\n"


def _usage(usage: dict[str, int]) -> Json:
    cache = {"cached_tokens": usage["cache_read"], "cache_write_tokens": usage["cache_write"]}
    return {
        "prompt_tokens": usage["input"],
        "completion_tokens": usage["output"],
        "total_tokens": usage["input"] + usage["output"],
        "prompt_tokens_details": cache,
    }


def error_event(code: str) -> Json:
    return {"error": {"type": code, "code": code, "message": "scripted failure"}}
