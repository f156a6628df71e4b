"""What holds whichever kind of provider answers."""

import json

import pytest
from pydantic import TypeAdapter

from providers.messages import Message, Reasoning, ToolCall, ToolResult, ToolSchema
from providers.wire import RESERVED_EXTRA_KEYS, WIRES, default_base_url, needs_key
from tests.support.gateway import (
    ADD,
    KEY,
    ask,
    assistant,
    each_format,
    each_kind,
    endpoint,
    results,
    user,
)
from tests.support.scripted import ECHO, call, script

THINK_AND_CALL = {"reasoning": "Two sums.", "calls": [["add", {"a": 1}], ["add", {"a": "é"}]]}


def stored(message):
    """The message as a run would read it back."""
    adapter = TypeAdapter(Message)
    return adapter.validate_json(adapter.dump_json(message))


@each_kind
async def test_parallel_calls_and_their_reasoning_make_the_round_trip(scripted, kind):
    model, said = endpoint(scripted, kind), script(THINK_AND_CALL, ECHO)
    first = await ask(model, said, tools=(ADD,))
    message = stored(first.reply.message)
    assert first.reasoning == "Two sums."
    assert [(c.name, json.loads(c.arguments)) for c in message.calls] == [
        ("sums__add", {"a": 1}),
        ("sums__add", {"a": "é"}),
    ]
    second = await ask(model, said, message, results(message, "one", "two"), tools=(ADD,))
    assert (second.text, second.notes) == ("one\ntwo", [])
    replayed = json.dumps(scripted.requests()[-1]["body"])
    assert replayed.count("Two sums.") == 2  # once in the script, and once as reasoning
    assert all(c.id in replayed for c in message.calls)


@each_format
@pytest.mark.parametrize("successor", ["openai", "anthropic", "openai-compatible", "mistral"])
async def test_another_format_takes_over_and_ignores_foreign_reasoning(scripted, kind, successor):
    said = script(THINK_AND_CALL, ECHO)
    message = (await ask(endpoint(scripted, kind), said, tools=(ADD,))).reply.message
    history = (said, message, results(message, "one", "two"))
    assert (await ask(endpoint(scripted, successor), *history, tools=(ADD,))).text == "one\ntwo"
    replayed = json.dumps(scripted.requests()[-1]["body"])
    assert replayed.count("Two sums.") == 1 + (kind == successor)


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
async def test_reasoning_that_is_no_longer_accepted_is_dropped_and_noted(scripted, kind):
    said = script(THINK_AND_CALL, ECHO)
    message = (await ask(endpoint(scripted, kind), said, tools=(ADD,))).reply.message
    history = (said, message, results(message, "one", "two"))
    outcome = await ask(endpoint(scripted, kind, "other"), *history, system="New.", tools=(ADD,))
    assert (outcome.text, outcome.notes) == ("one\ntwo", ["reasoning_dropped"])


@each_kind
async def test_an_untidy_history_is_made_acceptable(scripted, kind):
    calls = assistant(
        " ",
        ToolCall("functions.add:0", "no such tool!", '{"a": '),
        ToolCall("x" * 200, "", "[1]"),
        ToolCall("call_0", "add", '{"a": NaN}'),
        ToolCall("call_0", "add", '{"a": "\\ud83d"}'),
    )
    answers = Message("tool", tuple(ToolResult(c.id, "", is_error=True) for c in calls.calls))
    history = [assistant("Welcome."), user("one", "two"), user(""), calls, answers, calls]
    history += [user("three"), assistant(Reasoning("Hm.")), assistant(""), assistant("Well,")]
    assert (await ask(endpoint(scripted, kind), *history)).text == "ok"
    assert "one\\n\\ntwo" in json.dumps(scripted.requests()[0]["body"])


@each_format
async def test_any_tool_schema_is_offered_as_a_plain_object(scripted, kind):
    either = {"anyOf": [{"properties": {"city": {}}}, {"properties": {"postcode": {}}}]}
    tools = (ToolSchema("bare", "", {}), ToolSchema("either", "", either))
    assert (await ask(endpoint(scripted, kind), "hi", tools=tools)).text == "ok"
    assert '{"city": {}, "postcode": {}}' in json.dumps(scripted.requests()[0]["body"]["tools"])


@each_format
async def test_forbidding_calls_keeps_the_tools_on_show(scripted, kind):
    model, extra = endpoint(scripted, kind), {"tool_choice": "required"}
    await ask(model, "hi", tools=(ADD,), may_call_tools=False, extra=extra)
    await ask(model, "hi", may_call_tools=False, extra=extra)
    with_tools, without = (entry["body"] for entry in scripted.requests())
    assert with_tools["tool_choice"] == ({"type": "none"} if kind == "anthropic" else "none")
    assert len(with_tools["tools"]) == 1 and not {"tools", "tool_choice"} & set(without)


@each_kind
async def test_extra_reaches_the_body_but_replaces_nothing_reserved(scripted, kind):
    extra = {"metadata": {"team": "a"}, **dict.fromkeys(RESERVED_EXTRA_KEYS, "overridden")}
    assert (await ask(endpoint(scripted, kind), "hi", extra=extra)).text == "ok"
    body = scripted.requests()[0]["body"]
    assert body["metadata"] == {"team": "a"} and "overridden" not in body.values()


@pytest.mark.parametrize("kind", ["openai", "openai-compatible", "azure", "mistral"])
async def test_sampling_settings_are_sent_where_they_are_taken(scripted, kind):
    outcome = await ask(endpoint(scripted, kind), "hi", temperature=0, top_p=0.5)
    body = scripted.requests()[0]["body"]
    assert (body["temperature"], body["top_p"], outcome.notes) == (0, 0.5, [])


@each_format
async def test_sampling_settings_that_are_not_taken_are_noted(scripted, kind):
    outcome = await ask(endpoint(scripted, kind, "reasoner"), "hi", temperature=0, top_p=0.5)
    assert (outcome.text, outcome.notes) == ("ok", ["setting_ignored"] * 2)


@each_format
@pytest.mark.parametrize("stop", ["max_tokens", "refusal"])
async def test_a_reply_that_was_stopped_keeps_its_text_and_runs_no_tool(scripted, kind, stop):
    step = {"text": "So far", "stop": stop, **call("add", a=1)}
    reply = (await ask(endpoint(scripted, kind), script(step), tools=(ADD,))).reply
    assert (reply.stop, reply.message.text, reply.message.calls) == (stop, "So far", [])


@each_format
@pytest.mark.parametrize(("written", "kept"), [("", "{}"), ('{"a": ', '{"a":')])
async def test_arguments_are_kept_as_written_unless_empty(scripted, kind, written, kept):
    outcome = await ask(endpoint(scripted, kind), script({"calls": [["add", written]]}))
    assert outcome.reply.message.calls[0].arguments == kept


@each_format
async def test_text_arrives_whole_and_fit_to_store(scripted, kind):
    pieces = ["a\u2028b\x85", "\x00", "c\ud83d", "\ude00", "\ude00d", "\ud83d"]
    outcome = await ask(endpoint(scripted, kind), script({"text": pieces}))
    assert outcome.text == outcome.reply.message.text == "a\u2028b\x85c😀d"


@each_format
async def test_input_tokens_include_those_of_the_cache(scripted, kind):
    counts = {"input": 100, "output": 7, "cache_read": 60, "cache_write": 30}
    usage = (await ask(endpoint(scripted, kind), script({"usage": counts}))).reply.usage
    assert (usage.input_tokens, usage.output_tokens) == (100, 7)
    assert (usage.cache_read_tokens, usage.cache_write_tokens) == (60, 30)


@each_format
@pytest.mark.parametrize("frame", ["data: <html>\n\n", "data: 7\n\n"])
async def test_a_stream_in_no_known_format_is_a_clear_error(scripted, kind, frame):
    error = (await ask(endpoint(scripted, kind), script({"raw": [frame]}))).error
    assert error.code == "provider_rejected" and "base_url" in error.message


@each_format
async def test_an_error_inside_a_200_is_still_that_error(scripted, kind):
    step = {"status": 200, "code": "insufficient_quota"}
    assert (await ask(endpoint(scripted, kind), script(step))).error.code == "insufficient_quota"


@pytest.mark.parametrize(
    ("kind", "suffix", "path"),
    [
        ("azure", "", "/openai/v1/responses"),
        ("azure", "/openai/v1/", "/openai/v1/responses"),
        ("azure", "/openai/deployments/d/chat/completions?api-version=1", "/openai/v1/responses"),
        ("mistral", "/", "/v1/chat/completions"),
        ("mistral", "/v1", "/v1/chat/completions"),
        ("anthropic", "/v1/", "/v1/messages"),
    ],
)
async def test_an_address_may_be_spelled_either_way(scripted, kind, suffix, path):
    assert (await ask(endpoint(scripted, kind, base_url=scripted.url + suffix), "hi")).text == "ok"
    assert scripted.requests()[0]["path"] == path


@pytest.mark.parametrize(
    ("kind", "key"),
    [("openai", KEY), ("anthropic", KEY), ("openai-compatible", None), ("local", None)],
)
async def test_nothing_is_taken_from_the_environment(scripted, monkeypatch, kind, key):
    for vendor in ("OPENAI", "ANTHROPIC"):
        for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID", "PROFILE"):
            monkeypatch.setenv(f"{vendor}_{name}", "ambient")
        monkeypatch.setenv(f"{vendor}_BASE_URL", f"{scripted.url}/ambient")
        monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", "X-A: ambient\nAuthorization: ambient")
    assert (await ask(endpoint(scripted, kind, api_key=key), "hi")).text == "ok"
    [sent] = scripted.requests()
    assert "ambient" not in json.dumps(sent)
    assert sent["headers"].get("authorization") == (key and f"Bearer {key}")


def test_the_registry_says_what_each_kind_must_be_given():
    assert {kind for kind in WIRES if not needs_key(kind)} == {"openai-compatible", "local"}
    assert {kind for kind in WIRES if default_base_url(kind)} == {"openai", "anthropic", "mistral"}
