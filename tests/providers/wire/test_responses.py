import pytest

from tests.support.gateway import ADD, ask, endpoint, results
from tests.support.scripted import ECHO, call, script

COMPLETED = {"type": "response.completed", "response": {}}


def message(item_id, text, kind="output_text"):
    item = {"type": "message", "id": item_id, "content": [{"type": kind}]}
    return [
        {"type": "response.output_item.added", "item": item},
        {"type": f"response.{kind}.delta", "item_id": item_id, "delta": text},
        {"type": "response.output_item.done", "item": item},
    ]


async def hear(scripted, *events):
    return await ask(endpoint(scripted, "openai"), script({"raw": events}))


async def test_nothing_is_stored_so_reasoning_and_phase_are_replayed(scripted):
    model = endpoint(scripted, "openai")
    said = script({"reasoning": "Hm.", "text": "Adding.", **call("add", a=1)}, ECHO)
    first = (await ask(model, said, tools=(ADD,))).reply.message
    await ask(model, said, first, results(first, "1"), tools=(ADD,))
    body = scripted.requests()[-1]["body"]
    _, reasoning, commentary, _, _ = body["input"]
    assert body["store"] is False and body["tools"][0]["strict"] is False
    assert reasoning["encrypted_content"] and commentary["phase"] == "commentary"


async def test_a_tiny_limit_is_raised_to_the_least_that_is_taken(scripted):
    assert (await ask(endpoint(scripted, "openai"), "hi", max_tokens=1)).text == "ok"


async def test_two_messages_in_one_reply_are_two_paragraphs(scripted):
    outcome = await hear(scripted, *message("a", "One."), *message("b", "Two."), COMPLETED)
    assert outcome.text == outcome.reply.message.text == "One.\n\nTwo."


async def test_a_refusal_is_shown_and_marked(scripted):
    outcome = await hear(scripted, *message("a", "I can't.", "refusal"), COMPLETED)
    assert (outcome.text, outcome.reply.stop) == ("I can't.", "refusal")


@pytest.mark.parametrize(
    ("status", "response", "code"),
    [
        ("failed", {"error": {"code": "server_error"}}, "provider_unavailable"),
        ("failed", {"error": {"code": "invalid_prompt"}}, "provider_rejected"),
        ("failed", {"error": {"code": "insufficient_quota"}}, "insufficient_quota"),
        ("failed", {"error": None}, "provider_unavailable"),
        ("incomplete", {"incomplete_details": {"reason": "steered"}}, "reply_cut_short"),
    ],
)
async def test_a_bad_ending_is_an_error_and_its_tokens_are_paid(scripted, status, response, code):
    counted = {**response, "usage": {"input_tokens": 500, "output_tokens": 70}}
    ending = {"type": f"response.{status}", "response": counted}
    outcome = await hear(scripted, *message("a", "hi"), ending)
    assert (outcome.error.code, outcome.budget.spent.output_tokens) == (code, 70)
