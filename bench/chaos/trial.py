"""The course of one run: warm up, work under faults, let it settle, and gather the evidence."""

import asyncio
import random
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack

import aiohttp

from bench.chaos import evidence, workloads
from bench.chaos.checks import GOING_ON
from bench.chaos.evidence import Evidence, Footprint
from bench.chaos.faults import FAULTS, Planned, Target
from bench.chaos.ledger import Blow, Ledger, Phase
from bench.chaos.outside import Outside
from bench.chaos.sabotage import sabotage
from bench.chaos.workloads import WORKLOADS, chat, tab
from bench.chaos.workloads.client import Client
from bench.chaos.workloads.setting_up import set_up
from bench.cluster import Cluster
from bench.cluster.cluster import ROLES
from bench.report import progress

MORTAL_ROLES = ("web", "worker", "indexer")
WARMING_ROUNDS = 3  # at once, so that pools have grown before they are first measured
SETTLE_SECONDS = 240
REST_SECONDS = 3
GOING_ON_AT_ONCE = 4


def new_cluster() -> Cluster:
    """The second node gets its processes only for the faults."""
    return Cluster(ROLES, ())


class Trial:
    def __init__(self, cluster: Cluster, model_url: str, seed: int) -> None:
        self._cluster, self._seed = cluster, seed
        self._spared, self._mortal = cluster.nodes
        self._outside, self._ledger = Outside(model_url), Ledger()
        self._evidence = Evidence(self._ledger, self._outside.orders)

    async def run(self, plan: Sequence[Planned], *, is_sabotaged: bool = False) -> Evidence:
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self._outside.serving())
            await asyncio.to_thread(set_up, self._cluster, self._outside.url)
            await self._connect(stack)
            await self._work_calmly(WARMING_ROUNDS)
            self._evidence.before = await self._footprints()
            if is_sabotaged:
                with self._cluster.database() as database:
                    sabotage(database)
            await self._work_under(plan)
            await self._work_calmly(1)
            await self._go_on_with_every_conversation()
            await self._settle()
            self._evidence.after = await self._footprints()
        with self._cluster.database() as database:
            self._evidence.read(database)
        return self._evidence

    async def _connect(self, stack: AsyncExitStack) -> None:
        session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(force_close=True), cookie_jar=aiohttp.DummyCookieJar()
        )
        await stack.enter_async_context(session)
        chance = self._chance("balancer")
        self._client = Client(session, [self._spared.url], self._cluster.token, chance)
        await self._client.sign_in()
        await stack.enter_async_context(tab.left_open(self._client, self._evidence.heard_of))
        stack.callback(self._client.hang_up)
        stack.callback(asyncio.create_task(chat.keep_deciding(self._client)).cancel)

    async def _work_calmly(self, rounds: int) -> None:
        progress(f"Every kind of work, {self._ledger.phase.value} the faults")
        async with asyncio.TaskGroup() as pieces:
            for kind in WORKLOADS:
                chance = self._chance(f"{kind} {self._ledger.phase.value}")
                for _ in range(rounds):
                    pieces.create_task(workloads.do_one(kind, self._client, self._ledger, chance))
        await self._settle()

    async def _work_under(self, plan: Sequence[Planned]) -> None:
        target = Target(self._cluster, self._mortal, self._outside, self._client.webs)
        for role in MORTAL_ROLES:
            self._mortal.add(role)
        await asyncio.gather(*map(target.revive, MORTAL_ROLES))
        self._ledger.phase, over = Phase.FAULTS, asyncio.Event()
        async with asyncio.TaskGroup() as lanes:
            for kind in WORKLOADS:
                chance = self._chance(kind)
                lanes.create_task(
                    workloads.keep_doing(kind, self._client, self._ledger, chance, over)
                )
            for number, planned in enumerate(plan, start=1):
                await asyncio.sleep(planned.after_seconds)
                calls = await FAULTS[planned.fault](target, planned.lasts_seconds)
                self._ledger.blows.append(Blow(planned.fault, calls))
                progress(f"{number} of {len(plan)}: {planned.fault}, with {calls} in flight")
            over.set()
        await asyncio.gather(*target.reviving.values())
        await self._settle()
        ended = [role for role in MORTAL_ROLES if not self._mortal[role].is_running]
        self._evidence.deaths = target.deaths + ended
        self._ledger.phase, self._client.webs = Phase.AFTER, [self._spared.url]
        self._evidence.heard_of.clear()
        await asyncio.gather(*(asyncio.to_thread(m.stop) for m in self._mortal.members.values()))

    async def _go_on_with_every_conversation(self) -> None:
        with self._cluster.database() as database:
            self._evidence.conversations = evidence.conversations(database)
        progress(f"One more turn in each of {len(self._evidence.conversations)} conversations")
        due = iter(self._evidence.conversations)

        async def lane() -> None:
            for conversation in due:
                piece = self._ledger.begin(GOING_ON)
                await workloads.attempt(piece, chat.go_on(self._client, piece, conversation))

        await asyncio.gather(*(lane() for _ in range(GOING_ON_AT_ONCE)))

    async def _settle(self) -> None:
        """Nothing may wait for those who never read, so they stay until everything has ended.

        What hangs is noted now, since a later turn in its conversation might end it.
        """
        began, hanging = time.monotonic(), self._evidence.hanging
        await asyncio.sleep(REST_SECONDS)
        with self._cluster.database() as database:
            while left := set(await asyncio.to_thread(evidence.unfinished, database)) - {*hanging}:
                if time.monotonic() > began + SETTLE_SECONDS:
                    hanging += sorted(left)
                await asyncio.sleep(1)
        progress(f"Settled in {time.monotonic() - began:.0f} s, with {len(hanging)} hanging")

    async def _footprints(self) -> dict[str, Footprint]:
        self._client.hang_up()
        await asyncio.sleep(REST_SECONDS)
        alive = {role: each for role, each in self._spared.members.items() if each.is_running}
        return {role: evidence.footprint(member.pid) for role, member in alive.items()}

    def _chance(self, purpose: str) -> random.Random:
        return random.Random(f"{self._seed} {purpose}")
