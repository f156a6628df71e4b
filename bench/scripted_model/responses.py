"""OpenAI's Responses API."""

from collections.abc import Iterator
from typing import Any

from bench.scripted_model.script import (
    TOOL_NAME,
    Failure,
    Json,
    Prompt,
    Reply,
    Said,
    blocks_of,
    halves,
    refuse_for_reasoners,
    require,
    require_image,
    require_plain_schema,
    serial,
    signature,
    text_of,
)

INCOMPLETE = {"max_tokens": "max_output_tokens", "refusal": "content_filter"}


def read(body: Json) -> Prompt:
    _check(body)
    refuse_for_reasoners(body, "temperature", "top_p")
    said: list[Said] = []
    for item in body["input"]:
        if item["type"] == "function_call_output":
            said.append(Said("tool", text_of(item["output"])))
        elif item.get("role") == "user":
            said.append(Said("user", text_of(item["content"])))
        else:  # the items of one reply make one message
            if not said or said[-1].role != "assistant":
                said.append(Said("assistant"))
            said[-1].text += text_of(item.get("content"))
            said[-1].has_calls |= item["type"] == "function_call"
    tools = [tool["name"] for tool in body.get("tools", [])]
    return Prompt(body["model"], body.get("instructions", ""), said, tools)


def _check(body: Json) -> None:
    require(not {"max_tokens", "messages", "n"} & set(body), "unknown parameter")
    require(body.get("max_output_tokens", 16) >= 16, "max_output_tokens must be at least 16")
    for tool in body.get("tools", []):
        require("strict" in tool, "a tool must say whether it is strict")
        require_plain_schema(tool["parameters"])
    items = body["input"]
    for item in items:
        require(not blocks_of(item, "text"), "a user's text is of the type input_text")
        for image in blocks_of(item, "input_image"):
            require_image(body, image["image_url"])
    calls = [item for item in items if item["type"] == "function_call"]
    ids = [call["call_id"] for call in calls]
    answered = [item["call_id"] for item in items if item["type"] == "function_call_output"]
    require(sorted(set(ids)) == sorted(ids) == sorted(answered), "each call needs one output")
    require(all(map(TOOL_NAME.fullmatch, ids + [c["name"] for c in calls])), "illegal id or name")
    for item, following in zip(items, [*items[1:], {"role": "user"}], strict=True):
        if item["type"] == "reasoning":
            require(following.get("role") != "user", "reasoning lacks its following item")
            require("encrypted_content" in item, "items are not kept when store is false")
            if item["encrypted_content"] != signature(body["model"], item["id"], item["summary"]):
                message = f"The encrypted content for item {item['id']} could not be verified."
                raise Failure({"message": message, "code": "invalid_encrypted_content"})


def events(body: Json, reply: Reply) -> Iterator[Json]:
    for number, event in enumerate(_events(body, reply)):
        yield {**event, "sequence_number": number}


def _events(body: Json, reply: Reply) -> Iterator[Json]:
    response: Json = {"id": f"resp_{next(serial)}", "object": "response", "created_at": 1}
    response |= {"model": body["model"], "parallel_tool_calls": True, "tool_choice": "auto"}
    response |= {"tools": [], "output": [], "status": "in_progress"}
    yield _event("created", response=response)
    output = []
    for index, (item, empty, deltas) in enumerate(_items(body, reply)):
        yield _event("output_item.added", output_index=index, item={**item, **empty})
        for delta in deltas:
            yield {**delta, "item_id": item["id"], "output_index": index}
        yield _event("output_item.done", output_index=index, item=item)
        output.append(item)
    status = "incomplete" if reply.stop in INCOMPLETE else "completed"
    ending: Json = {"output": output, "status": status, "usage": _usage(reply.usage)}
    if reply.stop in INCOMPLETE:
        ending["incomplete_details"] = {"reason": INCOMPLETE[reply.stop]}
    yield _event(status, response=response | ending)


def _items(body: Json, reply: Reply) -> Iterator[tuple[Json, Json, list[Json]]]:
    """Each item, how it differs when it is first announced, and the deltas between."""
    item: Json
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        item = {"type": "reasoning", "id": f"rs_{next(serial)}", "summary": summary}
        if "reasoning.encrypted_content" in body.get("include", []):
            item["encrypted_content"] = signature(body["model"], item["id"], summary)
        kind = "reasoning_summary_text.delta"
        deltas = [_event(kind, summary_index=0, delta=half) for half in halves(reply.reasoning)]
        yield item, {"summary": [], "encrypted_content": None}, deltas
    if reply.pieces:
        content = [{"type": "output_text", "text": "".join(reply.pieces), "annotations": []}]
        item = {"type": "message", "id": f"msg_{next(serial)}", "role": "assistant"}
        item |= {"content": content, "status": "completed"}
        item["phase"] = "commentary" if reply.calls else "final_answer"
        kind = "output_text.delta"
        deltas = [_event(kind, content_index=0, logprobs=[], delta=p) for p in reply.pieces]
        opening = _event("content_part.added", content_index=0, part={**content[0], "text": ""})
        yield item, {"content": [], "status": "in_progress"}, [opening, *deltas]
    for number, name, arguments in reply.calls:
        item = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number}"}
        item |= {"name": name, "arguments": arguments}
        deltas = [_event("function_call_arguments.delta", delta=h) for h in halves(arguments)]
        yield item, {"arguments": ""}, deltas


def _event(kind: str, **fields: Any) -> Json:
    return {"type": f"response.{kind}", **fields}


def _usage(usage: dict[str, int]) -> Json | None:
    if not usage:
        return None
    cache = {"cached_tokens": usage["cache_read"], "cache_write_tokens": usage["cache_write"]}
    return {
        "input_tokens": usage["input"],
        "output_tokens": usage["output"],
        "total_tokens": usage["input"] + usage["output"],
        "input_tokens_details": cache,
        "output_tokens_details": {"reasoning_tokens": 0},
    }


def error_event(code: str) -> Json:
    return {"type": "error", "code": code, "message": "scripted failure", "sequence_number": 0}
