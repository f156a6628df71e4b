"""Finds the step that a request asks for, and plans the reply, in no particular format."""

import base64
import contextlib
import hashlib
import itertools
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

TOOL_NAME = re.compile("[a-zA-Z0-9_-]{1,64}")
IMAGE_MARKS = {"png": b"\x89PNG", "jpeg": b"\xff\xd8\xff", "gif": b"GIF8", "webp": b"RIFF"}
MAX_IMAGE_BASE64_BYTES = 5 << 20
serial = itertools.count(1)


class Malformed(Exception):
    """A request that a real provider would refuse."""


class Failure(Exception):
    """A refusal that the test asked for, or that a client cannot foresee."""

    def __init__(self, step: Json) -> None:
        super().__init__(step.get("message", "scripted failure"))
        self.status = step.get("status", 400)
        self.code = step.get("code", "api_error")
        self.headers = step.get("headers", {})


@dataclass
class Said:
    """One message of a request. The role is user, assistant or tool."""

    role: str
    text: str = ""
    has_calls: bool = False


@dataclass
class Prompt:
    model: str
    system: str
    messages: list[Said]
    tools: list[str]


@dataclass
class Reply:
    step: Json
    pieces: list[str]
    calls: list[tuple[str, str, str]]  # serial number, tool, arguments
    usage: dict[str, int] = field(default_factory=dict)

    @property
    def reasoning(self) -> str:
        return self.step.get("reasoning", "")

    @property
    def stop(self) -> str:
        return self.step.get("stop", "calls" if self.calls else "end")


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Malformed(complaint)


def require_object(arguments: str) -> None:
    with contextlib.suppress(ValueError):
        if isinstance(json.loads(arguments), dict):
            return
    raise Malformed("a call's arguments must be a JSON object")


def require_plain_schema(schema: Json) -> None:
    require(schema.get("type") == "object" and "properties" in schema, "a schema must be an object")
    require(not {"anyOf", "oneOf", "allOf"} & set(schema), "a schema's root must be plain")


def refuse_for_reasoners(body: Json, *names: str) -> None:
    for name in names:
        if name in body and body["model"].startswith("reasoner"):
            advice = " Use 'max_completion_tokens' instead." * (name == "max_tokens")
            message = f"Unsupported parameter: '{name}' is not supported with this model.{advice}"
            raise Failure({"message": message, "code": "unsupported_parameter"})


def refuse_output_format(body: Json) -> None:
    nested = (body.get(key, {}).get("format") for key in ("text", "output_config"))
    if body["model"].endswith("freeform") and (body.get("response_format") or any(nested)):
        raise Failure({"message": "This is unavailable.", "code": "invalid_request_error"})


def require_image(body: Json, data_url: str) -> None:
    if body["model"].endswith("blind"):
        raise Failure({"message": "This model reads only text.", "code": "invalid_request_error"})
    head, _, data = data_url.partition(";base64,")
    mark = IMAGE_MARKS.get(head.removeprefix("data:image/"))
    require(mark and base64.b64decode(data).startswith(mark), "an image must be of its media type")
    require(len(data) <= MAX_IMAGE_BASE64_BYTES, "an image may be 5 MB")


def blocks_of(message: Json, kind: str) -> list[Json]:
    content = message.get("content")
    return [b for b in content if b["type"] == kind] if isinstance(content, list) else []


def signature(*signed: Any) -> str:
    return hashlib.sha256(json.dumps(signed, sort_keys=True).encode()).hexdigest()


def text_of(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if "text" in block)
    return content or ""


def halves(text: str) -> tuple[str, str]:
    return text[: len(text) // 2], text[len(text) // 2 :]


def step_named(model: str) -> Json:
    match model.rsplit("/", 1)[-1].split("-"):
        case ["words", count, delay]:
            return {"words": int(count), "delay_ms": int(delay)}
        case ["fail", "quota"]:
            return {"status": 429, "code": "insufficient_quota"}
        case ["fail", status]:
            return {"status": int(status)}
    return {"text": "ok"}


def plan(prompt: Prompt) -> Reply:
    names = prompt.tools
    legal = all(map(TOOL_NAME.fullmatch, names)) and len(set(names)) == len(names)
    require(legal, f"tool names must be unique and match {TOOL_NAME.pattern}: {names}")
    turn = _since(prompt.messages, lambda said: said.role == "assistant" and not said.has_calls)
    asked = "\n".join(said.text for said in turn if said.role == "user")
    scripts = [*reversed(_scripts_in(asked)), *_scripts_in(prompt.system)]
    script = next(filter(None, scripts), [step_named(prompt.model)])
    taken = sum(said.role == "assistant" for said in turn)
    step = script[min(taken, len(script) - 1)]

    calls = [
        (
            f"{next(serial):09}",
            next((offered for offered in names if offered.endswith(name)), name),
            arguments if isinstance(arguments, str) else json.dumps(arguments),
        )
        for name, arguments in step.get("calls", [])
    ]
    reply = Reply(step, _pieces(step, turn), calls)
    if step.get("usage") is not False:
        size = len(prompt.system) + sum(len(said.text) + 30 for said in prompt.messages)
        counted = {"input": size // 4, "output": len(reply.pieces) + 10 * len(calls)}
        reply.usage = {**counted, "cache_read": 0, "cache_write": 0, **step.get("usage", {})}
    return reply


def _pieces(step: Json, turn: list[Said]) -> list[str]:
    if "words" in step:
        return [f"w{n} " for n in range(step["words"])]
    text = step.get("text", "")
    if step.get("echo"):
        latest = _since(turn, lambda said: said.role == "assistant")
        text = "\n".join(said.text for said in latest if said.role == "tool")
    return text if isinstance(text, list) else [text[at : at + 8] for at in range(0, len(text), 8)]


def _since(messages: list[Said], is_boundary: Callable[[Said], bool]) -> list[Said]:
    return list(itertools.takewhile(lambda said: not is_boundary(said), reversed(messages)))[::-1]


def _scripts_in(text: str) -> list[list[Json]]:
    scripts = []
    for marker in re.finditer("@script ", text):
        with contextlib.suppress(ValueError):  # one that is quoted or cut short is only text
            scripts.append(json.JSONDecoder().raw_decode(text, marker.end())[0])
    return scripts
