"""Makes any stored conversation, and any tool's schema, fit for a strict API.

A change depends only on the messages before it, so a growing conversation keeps its prefix and
the provider's prompt cache keeps hitting.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from core.text import storable_json
from providers.messages import (
    NO_IMAGE,
    Image,
    Json,
    Message,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
)

EMPTY = "(empty)"
_COMBINATORS = ("allOf", "anyOf", "oneOf")


def tidy(messages: Sequence[Message], legal_id: re.Pattern[str]) -> list[Message]:
    """The user speaks first and the assistant never last; no role speaks twice running; nothing
    is blank; and each call has a legal, unique id, an object for arguments and one result."""
    tidied: list[Message] = []
    for message in _mended(messages, legal_id):
        if tidied and tidied[-1].role == message.role:
            message = replace(message, parts=tidied.pop().parts + message.parts)
        tidied.append(message)
    if not tidied or tidied[0].role != "user":
        tidied.insert(0, Message("user", (Text(EMPTY),)))
    if tidied[-1].role == "assistant":
        tidied.append(Message("user", (Text("Continue."),)))
    return tidied


def paragraphs(message: Message) -> str:
    return "\n\n".join(part.text for part in message.parts if isinstance(part, Text))


def user_blocks(message: Message, text_type: str, image: Callable[[Image], Json]) -> list[Json]:
    """In order, with the text between two images as one block."""
    blocks: list[Json] = []
    for is_text, run in groupby(message.parts, lambda part: isinstance(part, Text)):
        if is_text:
            blocks.append({"type": text_type, "text": paragraphs(Message("user", tuple(run)))})
        else:
            blocks += [image(part) for part in run if isinstance(part, Image)]
    return blocks


def user_content(
    message: Message, text_type: str, image: Callable[[Image], Json]
) -> str | list[Json]:
    """Plain text where that is all, since some servers take nothing else."""
    has_images = any(isinstance(part, Image) for part in message.parts)
    return user_blocks(message, text_type, image) if has_images else paragraphs(message)


def results_in(message: Message) -> list[ToolResult]:
    return [part for part in message.parts if isinstance(part, ToolResult)]


def object_schema(schema: Json) -> Json:
    """Vendors want a plain object at the root. Arguments are still checked against the original."""
    properties: Json = {}
    for combinator in _COMBINATORS:
        for branch in schema.get(combinator, ()):
            if isinstance(branch, dict):
                properties |= branch.get("properties", {})
    plain = {k: v for k, v in schema.items() if k not in (*_COMBINATORS, "not", "enum")}
    return {**plain, "type": "object", "properties": properties | schema.get("properties", {})}


def _mended(messages: Sequence[Message], legal_id: re.Pattern[str]) -> Iterator[Message]:
    taken: set[str] = set()
    for at, message in enumerate(messages):
        if message.role == "user":
            yield Message("user", tuple(_said(message)) or (Text(EMPTY),))
        elif message.role == "assistant":
            answers = results_in(messages[at + 1]) if at + 1 < len(messages) else []
            yield from _exchange(message, answers, legal_id, taken)


def _said(message: Message) -> Iterator[Part]:
    for part in message.parts:
        if isinstance(part, Image):
            yield part if part.base64 else NO_IMAGE
        elif isinstance(part, Text) and part.text.strip():
            yield part


def _exchange(
    message: Message, answers: list[ToolResult], legal_id: re.Pattern[str], taken: set[str]
) -> Iterator[Message]:
    """An assistant's message, then the results of its calls."""
    waiting: dict[str, list[ToolResult]] = {}
    for answer in reversed(answers):
        waiting.setdefault(answer.call_id, []).append(answer)
    parts: list[Part] = []
    results: list[Part] = []
    for part in message.parts:
        if isinstance(part, ToolCall):
            found = waiting.get(part.id)
            result = found.pop() if found else ToolResult("", "The call did not finish.", True)
            call = _legal_call(part, legal_id, taken)
            parts.append(call)
            content = result.content if result.content.strip() else EMPTY
            results.append(ToolResult(call.id, content, result.is_error))
        elif not isinstance(part, Text) or part.text.strip():
            parts.append(part)
    while parts and isinstance(parts[-1], Reasoning):  # reasoning that led nowhere is refused
        parts.pop()
    if parts:
        yield Message("assistant", tuple(parts))
    if results:
        yield Message("tool", tuple(results))


def _legal_call(call: ToolCall, legal_id: re.Pattern[str], taken: set[str]) -> ToolCall:
    call_id = call.id
    while call_id in taken or not legal_id.fullmatch(call_id):
        # Nine letters and digits suit every vendor.
        call_id = hashlib.sha256(f"{call_id}{len(taken)}".encode()).hexdigest()[:9]
    taken.add(call_id)
    name = re.sub("[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed"
    return replace(call, id=call_id, name=name, arguments=_legal_arguments(call.arguments))


def _legal_arguments(arguments: str) -> str:
    """The call's result has already told the model what was wrong with malformed ones."""
    try:
        value = json.loads(arguments)
        json.dumps(value, allow_nan=False)
        clean = storable_json(value)
    except (ValueError, RecursionError):
        return "{}"
    if not isinstance(value, dict):
        return "{}"
    return arguments if clean == value else json.dumps(clean)
