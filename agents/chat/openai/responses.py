"""Writes a run in OpenAI's shapes."""

import json
import time
from typing import Any
from uuid import UUID

from agents.runs.events import Failure, RunEnded
from core.errors import RateLimited
from providers.calls import Usage
from providers.messages import Json

DONE = "data: [DONE]\n\n"
WAITING = "This run is waiting for approval of a tool call, and goes on once that is decided."
CANCELLED = Failure("cancelled", "The run was cancelled.", 409)
ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "insufficient_quota"}


def failure_of(ending: RunEnded) -> Failure | None:
    """OpenAI reports a reply that ran out of tokens by its finish reason, not as an error."""
    if ending.status == "cancelled":
        return CANCELLED
    return None if _ran_out_of_tokens(ending) else ending.error


def postscript(ending: RunEnded) -> str:
    """OpenAI's shapes have no way to say that a run waits, but words."""
    if ending.status != "waiting":
        return ""
    return f"\n\n{WAITING}" if ending.text else WAITING


def error_body(failure: Failure, param: str | None = None) -> Json:
    status = failure.http_status
    kind = ERROR_TYPES.get(status, "invalid_request_error" if status < 500 else "server_error")
    if failure.code == RateLimited.code:
        kind = "rate_limit_error"
    return {
        "error": {"message": failure.message, "type": kind, "param": param, "code": failure.code}
    }


def event(body: Json) -> str:
    return f"data: {json.dumps(body, separators=(',', ':'))}\n\n"


class Completion:
    def __init__(self, run_id: UUID, model: str) -> None:
        self._head = {"id": f"chatcmpl-{run_id}", "created": int(time.time()), "model": model}

    def whole(self, ending: RunEnded) -> Json:
        message = {
            "role": "assistant",
            "content": ending.text + postscript(ending),
            "refusal": None,
        }
        choice = {"index": 0, "message": message, "finish_reason": _finish_reason(ending)}
        usage = _usage(ending.usage)
        return {**self._head, "object": "chat.completion", "choices": [choice], "usage": usage}

    def opening(self) -> str:
        return self._delta({"role": "assistant", "content": ""})

    def text(self, text: str) -> str:
        return self._delta({"content": text})

    def closing(self, ending: RunEnded, *, with_usage: bool) -> str:
        usage = self._chunk(choices=[], usage=_usage(ending.usage)) if with_usage else ""
        return self._delta({}, _finish_reason(ending)) + usage + DONE

    def _delta(self, delta: Json, finish_reason: str | None = None) -> str:
        return self._chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    def _chunk(self, **fields: Any) -> str:
        return event({**self._head, "object": "chat.completion.chunk", **fields})


def _ran_out_of_tokens(ending: RunEnded) -> bool:
    return bool(ending.text and ending.error and ending.error.code == "max_tokens")


def _finish_reason(ending: RunEnded) -> str:
    return "length" if _ran_out_of_tokens(ending) else "stop"


def _usage(usage: Usage) -> Json:
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.input_tokens + usage.output_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cache_read_tokens},
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
    }
