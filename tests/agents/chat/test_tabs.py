"""What a person's open tabs hear, whatever becomes of Redis."""

import asyncio
from contextlib import AsyncExitStack

import pytest
import redis
from channels.layers import get_channel_layer
from django.conf import settings

from agents.chat.browser import lapses
from agents.chat.browser.consumer import SIGNED_OUT
from core.accounts.models import User
from core.database import database_visit
from tests.agents.chat.test_browser import PATIENCE, socket_of

ANY_MAY_HAVE_CHANGED = [{"type": "changed", "conversation": None}]


@pytest.fixture(autouse=True)
def quick_checks(monkeypatch):
    monkeypatch.setattr(lapses, "CHECK_SECONDS", 0.02)


@pytest.fixture
def store(redis_server):
    with redis.from_url(settings.REDIS_URL) as client:
        yield client


@pytest.fixture
def desk(world):
    return world.agent(visibility="public")


async def joined(store, person, tabs):
    async with asyncio.timeout(PATIENCE):
        while store.zcard(f"asgi:group:chat.{person.user.id}") < tabs:  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def flush(store, server):
    store.flushall()


def restart(store, server):
    server.stop()
    server.start()
    server.wait_until_ready()


@pytest.mark.parametrize("lapse", [flush, pytest.param(restart, marks=pytest.mark.full)])
async def test_every_tab_catches_up_and_hears_again(desk, member, store, redis_server, lapse):
    async with AsyncExitStack() as stack:
        tabs = [await stack.enter_async_context(socket_of(member)) for _ in range(3)]
        await joined(store, member, 3)
        lapse(store, redis_server)  # without a pause, so that no tab finds Redis down
        for tab in tabs:
            assert await tab.until("changed") == ANY_MAY_HAVE_CHANGED
        begun = (await tabs[0].ask("send", agent=desk, text="Hi"))["conversation"]
        await tabs[0].until("ended")
        for tab in tabs[1:]:
            while not (named := (await tab.until("changed"))[-1]["conversation"]):
                pass  # a restart may count as two lapses
            assert named == begun


async def test_a_tab_is_left_in_peace_while_redis_is_well(world, member, store):
    async with socket_of(member) as tab:
        assert await tab.receive_nothing(10 * lapses.CHECK_SECONDS)


async def test_a_tab_that_missed_its_persons_deactivation_is_closed(world, member, store):
    async with socket_of(member) as tab:
        await joined(store, member, 1)
        await database_visit(User.objects.filter(id=member.user.id).update)(is_active=False)
        store.flushall()
        while (sent := await tab.receive_output(PATIENCE))["type"] != "websocket.close":
            pass
        assert sent["code"] == SIGNED_OUT


async def test_the_count_lapses_before_the_layer_forgets_a_tab(store):
    await lapses.Lapses().so_far()
    lives = [store.ttl(key) for key in store.keys("agentconsole:pulse:*")]
    assert lives and all(0 < life < get_channel_layer().group_expiry for life in lives)


async def test_redis_is_visited_once_however_many_tabs_ask(store, monkeypatch):
    monkeypatch.setattr(lapses, "CHECK_SECONDS", 60)
    counting = lapses.Lapses()
    assert await asyncio.gather(*(counting.so_far() for _ in range(50))) == [0] * 50
    assert store.get(counting._key) == b"1"
