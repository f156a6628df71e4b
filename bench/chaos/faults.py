"""The faults, and the seeded order in which they come. Each waits for work to land on."""

import asyncio
import math
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

import redis

from bench.chaos.outside import Outside
from bench.cluster import Cluster, Member, Node

PATIENCE_SECONDS = 60  # for work to land on, which a process that has just started does not have
LONG_SECONDS = 35  # outlasts a lease, which lapses in an outage and must be renewed in a stall
LONG_IN_DECK = {"restart PostgreSQL": 2, "stall the model": 6}  # each once in 100 faults


@dataclass
class Target:
    cluster: Cluster
    mortal: Node  # the other node's processes are never killed
    outside: Outside
    webs: list[str]  # the addresses that clients use, as a balancer would keep them
    reviving: dict[str, asyncio.Task[None]] = field(default_factory=dict)
    deaths: list[str] = field(default_factory=list)  # that no fault was meant to cause

    async def revive(self, role: str) -> None:
        await asyncio.to_thread(self.mortal[role].start)
        if role == "web":
            self.webs.append(self.mortal.url)


# Takes how long it lasts, and returns how many calls were in flight as it struck.
Fault = Callable[[Target, float], Awaitable[int]]


async def _kill(role: str, target: Target, seconds: float) -> int:
    """It starts again while the next faults strike."""
    if role in target.reviving:
        await target.reviving[role]
    victim = target.mortal[role]
    calls = await _once_busy(partial(target.outside.calls_in_flight, victim.pid))
    if victim.is_running:
        await asyncio.to_thread(victim.kill)
    else:
        target.deaths.append(role)
    if role == "web":
        target.webs.remove(target.mortal.url)
    target.reviving[role] = asyncio.create_task(target.revive(role))
    return calls


async def _take_down(
    store: str, end: Callable[[Member], None], target: Target, seconds: float
) -> int:
    member: Member = getattr(target.cluster, store)
    calls = await _once_busy(target.outside.calls_in_flight)
    await asyncio.to_thread(end, member)
    await asyncio.sleep(seconds)
    await asyncio.to_thread(member.start)
    return calls


async def _flush_redis(target: Target, seconds: float) -> int:
    calls = await _once_busy(target.outside.calls_in_flight)
    with redis.from_url(target.cluster.home.redis_url) as client:
        await asyncio.to_thread(client.flushall)
    return calls


async def _stall_model(target: Target, seconds: float) -> int:
    await _once_busy(lambda: len(target.outside.model_calls()))
    with target.outside.stalled():
        await asyncio.sleep(2 + seconds)
        return len(target.outside.model_calls())


async def _cut_model_off(target: Target, seconds: float) -> int:
    calls = await _once_busy(lambda: len(target.outside.model_calls()))
    target.outside.cut_off()
    return calls


async def _refuse_calls(target: Target, seconds: float) -> int:
    with target.outside.refusing():
        await _once_busy(lambda: target.outside.refusals)
        await asyncio.sleep(seconds)
    return target.outside.refusals


async def _once_busy(count: Callable[[], int]) -> int:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (calls := count()) and time.monotonic() < deadline:  # noqa: ASYNC110
        await asyncio.sleep(0.2)
    return calls


FAULTS: dict[str, Fault] = {
    "kill a web process": partial(_kill, "web"),
    "kill a worker": partial(_kill, "worker"),
    "kill an indexer": partial(_kill, "indexer"),
    "restart PostgreSQL": partial(_take_down, "postgres", Member.stop),
    "crash PostgreSQL": partial(_take_down, "postgres", Member.kill),
    "restart Redis": partial(_take_down, "redis", Member.kill),
    "flush Redis": _flush_redis,
    "stall the model": _stall_model,
    "cut the model off": _cut_model_off,
    "answer 429": _refuse_calls,
}


@dataclass(frozen=True)
class Planned:
    fault: str
    after_seconds: float
    lasts_seconds: float


def plan(seed: int, count: int) -> list[Planned]:
    """Dealt from shuffled decks, so that even ten faults are one of each kind."""
    chance, planned = random.Random(seed), list[Planned]()
    for deck in range(math.ceil(count / len(FAULTS))):
        for fault in chance.sample(list(FAULTS), len(FAULTS)):
            is_long = LONG_IN_DECK.get(fault) == deck % 10
            lasts = LONG_SECONDS if is_long else chance.uniform(0.2, 2.5)
            planned.append(Planned(fault, chance.uniform(1, 3), lasts))
    return planned[:count]
