"""Both ends of the wire were written here, so each is held to the vendors' own types."""

from collections.abc import Iterable
from types import UnionType
from typing import Literal, Required, Union, get_args, get_origin

import pytest
from typing_extensions import get_type_hints, is_typeddict

from tests.support.gateway import ADD, KEY, ask, assistant, each_format, endpoint, results
from tests.support.scripted import ECHO, script

STEP = {"reasoning": "Hm.", "text": "Adding up.", "calls": [["add", {"a": 1}], ["add", {"a": 2}]]}
SAID = [{"role": "user", "content": script(STEP)}]
STRICT = {"api_key": KEY, "max_retries": 0, "_strict_response_validation": True}


@pytest.fixture
def openai_client(scripted):
    import openai

    with openai.OpenAI(base_url=scripted.base_url("openai"), **STRICT) as client:
        yield client


def test_the_openai_sdk_reads_the_scripted_chat_stream(openai_client):
    options = {"model": "plain", "messages": SAID, "stream_options": {"include_usage": True}}
    with openai_client.chat.completions.stream(**options) as stream:
        completion = stream.get_final_completion()
    message = completion.choices[0].message
    assert message.content == "Adding up." and completion.usage.completion_tokens == 22
    assert [call.function.arguments for call in message.tool_calls] == ['{"a": 1}', '{"a": 2}']


def test_the_openai_sdk_reads_the_scripted_responses_stream(openai_client):
    said = [{"type": "message", **SAID[0]}]
    with openai_client.responses.stream(model="plain", input=said) as stream:
        response = stream.get_final_response()
    assert response.output_text == "Adding up." and response.usage.output_tokens == 22
    assert [item.type for item in response.output[1:]] == ["message", *["function_call"] * 2]


def test_the_openai_sdk_reads_the_scripted_models_and_embeddings(openai_client):
    assert "plain" in [model.id for model in openai_client.models.list()]
    answer = openai_client.embeddings.create(model="e", input=["hi"], encoding_format="float")
    assert len(answer.data[0].embedding) == 64


def test_the_anthropic_sdk_reads_the_scripted_stream_and_models(scripted):
    import anthropic

    with anthropic.Anthropic(base_url=scripted.url, **STRICT) as client:
        with client.messages.stream(model="plain", max_tokens=9, messages=SAID) as stream:
            thinking, text, first, second = stream.get_final_message().content
        assert len(list(client.models.list())) == 3
    assert (thinking.thinking, text.text) == ("Hm.", "Adding up.") and thinking.signature
    assert (first.input, second.input) == ({"a": 1}, {"a": 2})


def request_type(kind):
    if kind == "anthropic":
        from anthropic.types.message_create_params import MessageCreateParamsStreaming as Params
    elif kind == "openai":
        from openai.types.responses.response_create_params import (
            ResponseCreateParamsStreaming as Params,
        )
    else:
        from openai.types.chat.completion_create_params import (
            CompletionCreateParamsStreaming as Params,
        )
    return Params


def fits(value, annotation):
    """Pydantic will not do here: it checks an Iterable lazily, and takes a string for one."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return any(fits(value, option) for option in arguments)
    if origin is Literal:
        return value in arguments
    if is_typeddict(annotation):
        fields = get_type_hints(annotation)
        marked = get_type_hints(annotation, include_extras=True)
        required = {name for name in fields if get_origin(marked[name]) is Required}
        if not (isinstance(value, dict) and required <= set(value) <= set(fields)):
            return False
        return all(fits(item, fields[name]) for name, item in value.items())
    if origin in (list, Iterable):
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    return isinstance(value, origin or annotation)


@each_format
async def test_our_requests_hold_only_what_the_sdks_types_allow(scripted, kind):
    # Reasoning is no part of OpenAI's own Chat Completions.
    step = {**STEP, "reasoning": ""} if kind == "openai-compatible" else STEP
    model, history = endpoint(scripted, kind), ("hi", assistant("Hello."), script(step, ECHO))
    message = (await ask(model, *history, tools=(ADD,))).reply.message
    history += (message, results(message, "1", "2"))
    await ask(model, *history, tools=(ADD,), may_call_tools=False, temperature=0.5)
    body = scripted.requests()[-1]["body"]
    assert fits(body, request_type(kind))
    assert not fits({**body, "tools": [{**body["tools"][0], "invented": 1}]}, request_type(kind))
