"""Watching and cancelling from another process, which here is another event loop."""

import asyncio
import re
from uuid import UUID, uuid4

import pytest
from django.conf import settings
from redis import Redis

from agents.runs import host, relay
from agents.runs.events import RunEnded
from agents.runs.feed import Feed
from agents.runs.turns import cancel_run, watch_run
from providers.calls import ReasoningDelta, TextDelta, Usage
from tests.support.scripted import call, script

WORDS = "".join(f"w{n} " for n in range(60))


@pytest.fixture
def elsewhere(world, door, admin, mcp_server):
    """Starts a turn in the web server, and gives its conversation and run."""
    responses = []

    def start(*steps):
        agent = world.agent(tools=[{"server": world.server(mcp_server.url)}])
        responses.append(response := door.chat(admin, agent, script(*steps), stream=True))
        return UUID(response.headers["X-Conversation-Id"]), UUID(response.headers["X-Run-Id"])

    yield start
    for response in responses:
        response.close()


def said(events):
    return "".join(event.text for event in events if isinstance(event, TextDelta))


def test_a_batch_that_comes_after_the_stored_end_is_still_read(elsewhere, monkeypatch):
    ids = elsewhere({"words": 60})
    entries, late = relay._entries, iter(range(3))

    async def empty_at_first(*arguments):
        return [] if next(late, None) is not None else await entries(*arguments)

    async def watch():
        return [event async for event in watch_run(*ids)]

    monkeypatch.setattr(relay, "_entries", empty_at_first)
    assert said(asyncio.run(watch())) == WORDS


@pytest.mark.parametrize("is_same_run", [True, False], ids=["an earlier leg", "an earlier run"])
def test_a_first_batch_that_comes_late_takes_nothing_from_a_watcher(elsewhere, is_same_run):
    conversation_id, run_id = elsewhere({"words": 60})
    late = relay.Batch(conversation_id, run_id if is_same_run else uuid4(), -1, 0, [TextDelta("x")])

    async def watch():
        return said([event async for event in relay.follow(conversation_id, run_id)])

    async def before_and_after():
        before = await watch()
        await relay.publish([late])
        return before, await watch()

    assert asyncio.run(before_and_after()) == (WORDS, WORDS)


def test_a_conversation_that_goes_on_sheds_its_old_batches():
    batch = relay.Batch(uuid4(), uuid4(), 0, 0, [TextDelta("x")])
    with Redis.from_url(settings.REDIS_URL) as redis:
        key = relay._key(batch.conversation_id)
        redis.xadd(key, {"run": "old"}, id=f"{(redis.time()[0] - relay.KEEP_SECONDS - 1) * 1000}-0")
        asyncio.run(relay.publish([batch]))
        assert [fields[b"run"].decode() for _, fields in redis.xrange(key)] == [str(batch.run_id)]


def test_another_process_gets_every_event_once(elsewhere):
    ids = elsewhere(call("add", a=1, b=2), {"words": 60, "delay_ms": 10})

    async def watch():
        return [event async for event in watch_run(*ids)]

    events = asyncio.run(watch())
    assert said(events) == events[-1].text == WORDS and events[-1].status == "succeeded"
    assert [event.result for event in events if hasattr(event, "result")] == ["3"]


def test_when_redis_is_flushed_a_watcher_still_gets_the_whole_answer(elsewhere):
    ids = elsewhere({"words": 60, "delay_ms": 25})

    async def watch():
        events = []
        async for event in watch_run(*ids):
            events.append(event)
            with Redis.from_url(settings.REDIS_URL) as redis:
                redis.flushall()
        return events

    events = asyncio.run(watch())
    assert WORDS.startswith(said(events)) and events[-1].text == WORDS


def test_another_process_can_cancel(elsewhere, admin):
    _, run_id = elsewhere({"words": 2000, "delay_ms": 20})
    asyncio.run(cancel_run(admin.caller, run_id))
    assert admin.api("GET", f"/runs/{run_id}")["status"] == "cancelled"


async def test_a_feed_sends_the_first_word_at_once_and_gathers_the_rest_in_order():
    feed, ending = Feed(), RunEnded("succeeded", "abc", Usage())
    feed.add(ReasoningDelta("h"))
    feed.add(ReasoningDelta("m"))
    for letter in "abc":
        feed.add(TextDelta(letter))
    assert feed.events[-1] == TextDelta("a")
    feed.add(ending)
    assert [event async for event in feed.read()] == [
        *(ReasoningDelta("h"), ReasoningDelta("m"), TextDelta("a"), TextDelta("bc")),
        ending,
    ]


def test_a_crowded_process_sends_every_word_in_fewer_batches(world, door, admin, monkeypatch):
    monkeypatch.setattr(host, "UNCROWDED_RUNS", 0.1)
    paces, publish = set(), Feed._publish
    monkeypatch.setattr(Feed, "_publish", lambda *a: paces.add(a[0].crowding) or publish(*a))
    message = script({"words": 60, "delay_ms": 10})
    stream = door.chat(admin, world.agent(), message, stream=True).read().decode()
    assert ("".join(re.findall(r"w\d+ ", stream)), max(paces)) == (WORDS, host.MOST_CROWDING)
