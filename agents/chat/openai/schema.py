"""Adds this door to the OpenAPI schema, which knows only of Django's routes."""

from functools import partial
from typing import Any

from agents.chat.openai.requests import ChatRequest
from agents.chat.schema import OBJECT, STREAM, operation
from providers.messages import Json

COMPLETIONS = """\
OpenAI's shapes, whole or streamed. `model` names an agent: `desk`, or for its editors `desk@7` \
and `desk@draft`. Responses carry `X-Conversation-Id` and `X-Run-Id`."""

CONVERSATION_HEADER = {
    "in": "header",
    "name": "X-Conversation-Id",
    "description": "With it, history comes from the store and only the last message is new.",
    "schema": {"type": "string", "format": "uuid"},
}

_operation = partial(operation, answer="In OpenAI's shape.", error="An error, in OpenAI's shape.")


def describe_door(result: Json, **_: Any) -> Json:
    request = ChatRequest.model_json_schema(ref_template="#/components/schemas/{model}")
    result["components"]["schemas"] |= request.pop("$defs")
    complete = _operation("chat_completions_create", COMPLETIONS, OBJECT | STREAM) | {
        "parameters": [CONVERSATION_HEADER],
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": request | {"additionalProperties": True}}},
        },
    }
    models = _operation("chat_models_list", "The agents that the caller may pick.", OBJECT)
    result["paths"] |= {"/v1/chat/completions": {"post": complete}, "/v1/models": {"get": models}}
    return result
