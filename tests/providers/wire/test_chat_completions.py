"""The ways in which servers depart from OpenAI's own Chat Completions."""

import pytest

from tests.support.gateway import ask, endpoint, results
from tests.support.scripted import script


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def fragment(name=None, arguments=None, **fields):
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


async def hear(scripted, *events):
    return await ask(endpoint(scripted, "openai-compatible"), script({"raw": events}))


async def replay(scripted, message, kind="openai-compatible"):
    await ask(endpoint(scripted, kind), "hi", message, results(message, "done"))
    return scripted.requests()[-1]["body"]["messages"][2]


@pytest.mark.parametrize(
    "fragments",
    [
        pytest.param(
            [fragment("f", '{"a": 1}', id=""), fragment("f", '{"a": 2}', id="")],
            id="no index and empty ids",
        ),
        pytest.param(
            [
                *[fragment("f", '{"a"', index=0, id="x"), fragment(None, ": 1}", index=0)],
                *[fragment("f", '{"a"', index=0, id="y"), fragment(None, ": 2}", index=0)],
            ],
            id="all at index 0",
        ),
        pytest.param(
            [
                fragment("f", '{"a": 1}', index=0, id="x"),
                fragment("f", '{"a": 2}', index=1, id="x"),
            ],
            id="one id for both",
        ),
        pytest.param(
            [
                *[fragment("f", '{"a"', index=0, id="x"), fragment("f", '{"a"', index=1, id="y")],
                *[fragment("f", ": 1}", index=0, id="x"), fragment("f", ": 2}", index=1, id="y")],
            ],
            id="interleaved, with names repeated",
        ),
        pytest.param(
            [fragment("f", {"a": 1}, index=0), fragment("f", {"a": 2}, index=1)],
            id="objects for arguments",
        ),
    ],
)
async def test_two_calls_are_told_apart(scripted, fragments):
    calls = (await hear(scripted, *fragments, chunk("stop"))).reply.message.calls
    assert [(call.name, call.arguments) for call in calls] == [("f", '{"a": 1}'), ("f", '{"a": 2}')]
    assert len({call.id for call in calls} - {""}) == 2


async def test_comments_and_hollow_chunks_are_passed_over(scripted):
    hollow = [": PROCESSING\n\n", {"choices": []}, {"id": ""}, {"choices": [{"index": 0}]}]
    outcome = await hear(scripted, *hollow, chunk(content="hi", tool_calls=None), chunk("eos"))
    assert (outcome.text, outcome.reply.stop) == ("hi", "end")


@pytest.mark.parametrize(
    ("event", "code"),
    [
        ({"error": {"code": 402, "message": "No."}}, "insufficient_quota"),
        ({"error": {"code": 400, "type": "exceed_context_size_error"}}, "context_too_long"),
        ({"error": "The model crashed."}, "provider_unavailable"),
        ([{"error": {"code": 401, "message": "No."}}], "provider_auth"),
        (chunk("error"), "reply_cut_short"),
        ("data: [DONE]\n\n", "reply_cut_short"),
    ],
)
async def test_a_failure_inside_the_stream_is_recognised(scripted, event, code):
    assert (await hear(scripted, chunk(content="hi"), event)).error.code == code


async def test_a_reply_survives_the_loss_of_its_token_counts(scripted):
    step = {"raw": [chunk(content="hi"), chunk("stop"), {}, {}], "cut": True}
    outcome = await ask(endpoint(scripted, "local"), script(step))
    assert (outcome.reply.message.text, outcome.reply.usage.output_tokens) == ("hi", 1)


async def test_a_refusal_is_shown_and_marked(scripted):
    outcome = await hear(scripted, chunk(refusal="I can't."), chunk("stop"))
    assert (outcome.text, outcome.reply.stop) == ("I can't.", "refusal")


async def test_reasoning_that_only_the_total_counts_is_paid_for(scripted):
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 52}
    outcome = await hear(scripted, {**chunk("stop"), "usage": usage})
    assert outcome.reply.usage.output_tokens == 42


async def test_geminis_signature_goes_back_to_it_and_not_to_mistral(scripted):
    signed = {"google": {"thought_signature": "abc"}}
    outcome = await hear(scripted, fragment("f", "{}", extra_content=signed), chunk("stop"))
    message = outcome.reply.message
    assert (await replay(scripted, message))["tool_calls"][0]["extra_content"] == signed
    assert "extra_content" not in (await replay(scripted, message, "mistral"))["tool_calls"][0]


async def test_openrouters_reasoning_details_go_back_whole(scripted):
    detail = {"type": "reasoning.text", "index": 0}
    outcome = await hear(
        scripted,
        chunk(reasoning="Let ", reasoning_details=[{**detail, "text": "Let "}]),
        chunk(reasoning="me.", reasoning_details=[{**detail, "text": "me."}]),
        chunk(reasoning_details=[{**detail, "signature": "abc"}]),
        fragment("f", "{}"),
        chunk("tool_calls"),
    )
    replayed = await replay(scripted, outcome.reply.message)
    assert outcome.reasoning == "Let me."
    assert replayed["reasoning_details"] == [{**detail, "text": "Let me.", "signature": "abc"}]


async def test_the_limit_on_tokens_takes_the_name_that_the_server_wants(scripted):
    outcome = await ask(endpoint(scripted, "openai-compatible", "reasoner"), "hi", max_tokens=9)
    first, second = (entry["body"] for entry in scripted.requests())
    assert first["max_tokens"] == second["max_completion_tokens"] == 9 and outcome.text == "ok"


async def test_a_server_that_refuses_stream_options_is_asked_once_without(scripted):
    step = {"status": 422, "message": "stream_options: extra inputs are not permitted"}
    outcome = await ask(endpoint(scripted, "local"), script(step))
    assert ["stream_options" in entry["body"] for entry in scripted.requests()] == [True, False]
    assert outcome.error.code == "provider_rejected"
