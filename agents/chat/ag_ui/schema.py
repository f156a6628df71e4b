"""Adds this door to the OpenAPI schema, which knows only of Django's routes."""

from functools import partial
from typing import Any

from ag_ui.core import RunAgentInput

from agents.chat.schema import OBJECT, STREAM, operation
from providers.messages import Json

CHAT = """\
The request of `/v1/chat/completions`. The answer is OpenAI's completion, or with `stream: true` \
AG-UI events. The run goes on if the client leaves."""
AGENT = """\
Runs the agent, or with `resume` decides its approvals and goes on. Any `threadId` names a \
conversation of the caller alone."""
EVENTS = """\
AG-UI events, each with an SSE id. They start after `Last-Event-ID`, else at the start of the \
latest run."""

_operation = partial(operation, answer="The run.", error="An `error`, with `code` and `message`.")


def describe_door(result: Json, **_: Any) -> Json:
    """Comes after the hook of OpenAI's door, whose request /chat shares."""
    request = RunAgentInput.model_json_schema(ref_template="#/components/schemas/AgUi{model}")
    parts = {f"AgUi{name}": part for name, part in request.pop("$defs").items()}
    result["components"]["schemas"] |= parts
    completions = result["paths"]["/v1/chat/completions"]["post"]
    chat = completions | _operation("chat_create", CHAT, OBJECT | STREAM)
    run = _operation("ag_ui_create", AGENT, STREAM) | {
        "parameters": [_parameter("path", "agent")],
        "requestBody": {"required": True, "content": {"application/json": {"schema": request}}},
    }
    events = _operation("conversations_events_list", EVENTS, STREAM) | {
        "parameters": [_parameter("path", "id"), _parameter("header", "Last-Event-ID")],
        "tags": ["conversations"],
    }
    result["paths"] |= {
        "/chat": {"post": chat},
        "/ag-ui/{agent}": {"post": run},
        "/api/v1/conversations/{id}/events": {"get": events},
    }
    return result


def _parameter(where: str, name: str) -> Json:
    return {"in": where, "name": name, "required": where == "path", "schema": {"type": "string"}}
