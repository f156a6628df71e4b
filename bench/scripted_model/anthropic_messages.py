"""Anthropic's Messages API."""

import json
from collections.abc import Iterator

from bench.scripted_model.script import (
    TOOL_NAME,
    Failure,
    Json,
    Prompt,
    Reply,
    Said,
    blocks_of,
    halves,
    require,
    require_image,
    require_plain_schema,
    serial,
    signature,
    text_of,
)

STOP_REASONS = {"end": "end_turn", "calls": "tool_use"}


def read(body: Json) -> Prompt:
    _check(body)
    said: list[Said] = []
    for at, m in enumerate(body["messages"]):
        for block in blocks_of(m, "thinking"):
            if block["signature"] != _signed(body, at, block["thinking"]):
                raise Failure(
                    {"message": f"messages.{at}: Invalid `signature` in `thinking` block"}
                )
        said += [Said("tool", text_of(b.get("content"))) for b in blocks_of(m, "tool_result")]
        said.append(Said(m["role"], text_of(m["content"]), bool(blocks_of(m, "tool_use"))))
    tools = [tool["name"] for tool in body.get("tools", [])]
    return Prompt(body["model"], text_of(body.get("system")), said, tools)


def _signed(body: Json, at: int, thinking: str) -> str:
    """A signature binds to the prompt, the tools and the messages before its own."""
    before = [text_of(m["content"]) for m in body["messages"][:at]]
    return signature(text_of(body.get("system")), body.get("tools"), before, thinking)


def _check(body: Json) -> None:
    require("max_tokens" in body, "max_tokens is required")
    require(not {"temperature", "top_p", "top_k"} & set(body), "sampling settings are gone")
    require(json.dumps(body).count('"cache_control": {') <= 4, "at most 4 cache breakpoints")
    require(body["messages"][-1]["role"] == "user", "a reply cannot be prefilled")
    for tool in body.get("tools", []):
        require_plain_schema(tool["input_schema"])
    waiting: list[str] = []
    used: set[str] = set()
    for m in body["messages"]:
        require(m["role"] in ("user", "assistant"), f"unexpected role {m['role']!r}")
        filled = m["content"] and all(block["text"].strip() for block in blocks_of(m, "text"))
        require(filled, "content and text blocks must not be empty")
        for image in blocks_of(m, "image"):
            require_image(body, "data:{media_type};{type},{data}".format(**image["source"]))
        results = blocks_of(m, "tool_result")
        answered = sorted(block["tool_use_id"] for block in results)
        require(answered == sorted(waiting), "the next message must answer each tool_use, only")
        require(not results or m["content"][: len(results)] == results, "results must come first")
        require(all(b["content"] for b in results if b.get("is_error")), "an error needs content")
        waiting = []
        for call in blocks_of(m, "tool_use"):
            require(TOOL_NAME.fullmatch(call["id"]) and call["id"] not in used, "illegal call id")
            require(isinstance(call["input"], dict), "a call's input must be an object")
            used.add(call["id"])
            waiting.append(call["id"])


def events(body: Json, reply: Reply) -> Iterator[Json]:
    usage = {"input": 0, "output": 0, "cache_read": 0, "cache_write": 0} | reply.usage
    counts = {
        "input_tokens": usage["input"] - usage["cache_read"] - usage["cache_write"],
        "cache_read_input_tokens": usage["cache_read"],
        "cache_creation_input_tokens": usage["cache_write"],
        "output_tokens": 1,
    }
    message: Json = {"id": f"msg_{next(serial)}", "type": "message", "role": "assistant"}
    message |= {"model": body["model"], "content": [], "usage": counts}
    yield {"type": "message_start", "message": message}
    for index, (block, deltas) in enumerate(_content(body, reply)):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": STOP_REASONS.get(reply.stop, reply.stop), "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": usage["output"]}}
    yield {"type": "message_stop"}


def _content(body: Json, reply: Reply) -> Iterator[tuple[Json, list[Json]]]:
    if reply.reasoning:
        deltas = [{"type": "thinking_delta", "thinking": half} for half in halves(reply.reasoning)]
        signed = _signed(body, len(body["messages"]), reply.reasoning)
        deltas.append({"type": "signature_delta", "signature": signed})
        yield {"type": "thinking", "thinking": "", "signature": ""}, deltas
    if reply.pieces:
        deltas = [{"type": "text_delta", "text": piece} for piece in reply.pieces]
        yield {"type": "text", "text": ""}, deltas
    for number, name, arguments in reply.calls:
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves(arguments)]
        yield {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {}}, deltas


def error_event(code: str) -> Json:
    return {"type": "error", "error": {"type": code, "message": "scripted failure"}}
