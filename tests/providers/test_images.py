"""Images on their way to a model, and what happens when it takes none."""

import json
from dataclasses import replace

from pydantic import TypeAdapter

from providers.messages import NO_IMAGE, Image, Message, Text
from providers.pricing import TOKENS_PER_IMAGE
from tests.providers.wire.test_against_the_sdks import fits, request_type
from tests.support.gateway import ask, assistant, each_format, each_kind, endpoint
from tests.support.scripted import script

DOT = "R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUwAOw=="
PICTURED = Message("user", (Text("before"), Image("dot", "image/gif", DOT), Text("after")))


def sent(scripted):
    return [json.dumps(each["body"]) for each in scripted.requests()]


@each_kind
async def test_an_image_keeps_its_place_in_the_message(scripted, kind):
    outcome = await ask(endpoint(scripted, kind), PICTURED)
    (body,) = sent(scripted)
    assert (outcome.text, outcome.notes) == ("ok", [])
    assert body.index("before") < body.index(DOT) < body.index("after")


@each_format
async def test_images_are_sent_as_the_sdks_types_say(scripted, kind):
    alone = Message("user", PICTURED.parts[1:2])
    await ask(endpoint(scripted, kind), PICTURED, assistant("A dot."), alone)
    body = scripted.requests()[-1]["body"]
    assert fits(body, request_type(kind)) and json.dumps(body).count(DOT) == 2


@each_format
async def test_refused_images_are_left_out_with_a_note(scripted, kind):
    outcome = await ask(endpoint(scripted, kind, "blind"), PICTURED)
    first, second = sent(scripted)
    assert (outcome.text, outcome.notes) == ("ok", ["images_left_out"])
    assert DOT in first and DOT not in second and NO_IMAGE.text in second


async def test_the_models_row_has_the_last_word(scripted):
    blind = endpoint(scripted, "openai", "blind")
    outcome = await ask(replace(blind, takes_images=False), PICTURED)
    (body,) = sent(scripted)
    assert outcome.notes == ["images_left_out"] and NO_IMAGE.text in body
    outcome = await ask(replace(blind, takes_images=True), PICTURED)
    assert outcome.error.code == "provider_rejected"


async def test_an_outage_does_not_cost_the_images(scripted):
    outage = script({"status": 503, "times": 1, "text": "ok"})
    outcome = await ask(endpoint(scripted, "openai"), PICTURED, outage)
    assert outcome.notes == [] and [DOT in body for body in sent(scripted)] == [True, True]


async def test_an_image_is_estimated_and_never_stored(scripted):
    model = endpoint(scripted, "openai-compatible")
    outcome = await ask(model, PICTURED, script({"text": "ok", "usage": False}))
    assert 0 < outcome.reply.usage.input_tokens - TOKENS_PER_IMAGE < 50
    adapter = TypeAdapter(Message)
    stored = adapter.dump_json(PICTURED)
    await ask(model, adapter.validate_json(stored))
    assert DOT not in stored.decode() and NO_IMAGE.text in sent(scripted)[-1]
