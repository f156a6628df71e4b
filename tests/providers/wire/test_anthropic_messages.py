import json

import pytest

from tests.support.gateway import ADD, ask, assistant, endpoint, results
from tests.support.scripted import call, script


async def test_the_prompt_the_earlier_turns_and_the_whole_request_are_cached(scripted):
    await ask(endpoint(scripted, "anthropic"), "one", assistant("two"), "three")
    body = scripted.requests()[0]["body"]
    marked = [body, body["system"][0], body["messages"][1]["content"][0]]
    assert [place["cache_control"] for place in marked] == [{"type": "ephemeral"}] * 3


@pytest.mark.parametrize(("setting", "marks"), [({"type": "ephemeral", "ttl": "1h"}, 3), (None, 0)])
async def test_extra_governs_every_cache_mark_alike(scripted, setting, marks):
    history = ("one", assistant("two"), "three")
    await ask(endpoint(scripted, "anthropic"), *history, extra={"cache_control": setting})
    sent = json.dumps(scripted.requests()[0]["body"])
    assert sent.count("cache_control") == sent.count("1h") == marks


async def test_an_earlier_turns_thinking_is_not_sent_under_a_changed_prompt(scripted):
    model, said = endpoint(scripted, "anthropic"), script({"reasoning": "Hm.", "text": "hi"})
    answer = (await ask(model, said)).reply.message
    outcome = await ask(model, said, answer, "And now?", system="Edited.")
    assert (outcome.text, outcome.notes, len(scripted.requests())) == ("ok", [], 2)


async def test_redacted_thinking_is_replayed_unchanged_and_in_order(scripted):
    blocks = [
        {"type": "redacted_thinking", "data": "sealed"},
        {"type": "text", "text": "Adding."},
        {"type": "tool_use", "id": "toolu_1", "name": "sums__add", "input": {"a": 1}},
    ]
    events = [
        {"type": "content_block_start", "index": index, "content_block": block}
        for index, block in enumerate(blocks)
    ]
    events.append({"type": "message_delta", "delta": {"stop_reason": "tool_use"}})
    model = endpoint(scripted, "anthropic")
    message = (await ask(model, script({"raw": events}))).reply.message
    await ask(model, "hi", message, results(message, "1"))
    assert scripted.requests()[-1]["body"]["messages"][1]["content"] == blocks


@pytest.mark.parametrize("reason", ["schema_enforcement_failed", "pause_turn"])
async def test_an_unfit_reply_is_discarded(scripted, reason):
    step = {"stop": reason, **call("add", a=1)}
    error = (await ask(endpoint(scripted, "anthropic"), script(step), tools=(ADD,))).error
    assert error.code == "reply_cut_short" and reason in error.message
