"""Raises the load on one node, a step at a time, until a short turn's first word comes late."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import aiohttp

from bench.nodes.clients import SHORT, question
from bench.nodes.gauges import Gauges, Reading
from bench.report import progress, table
from bench.turns.load import OPENAI_ENDING, Workload, is_whole

ENDLESS = Workload(words=4000, delay_ms=50, streams=1, turns=1)
STREAMS = (50, 100, 200, 300, 400, 600, 800, 1200, 1600)
RATES = (20, 40, 60, 80, 100, 130, 160, 200, 260, 340)
LATE_SECONDS = 0.5  # at the 95th percentile
STEP_SECONDS = 4
_PROBES_A_SECOND = 10
_OPENED_A_SECOND = 100
_ROUTE = "/v1/chat/completions"


@dataclass(frozen=True)
class Step:
    load: int
    waits: list[float]  # for the first word of each short turn that was answered
    failed: int
    reading: Reading

    def wait(self, share: float) -> float:
        return sorted(self.waits)[int(share * len(self.waits))] if self.waits else float("inf")

    @property
    def holds(self) -> bool:
        return not self.failed and self.wait(0.95) <= LATE_SECONDS


async def step_up_turns(http: aiohttp.ClientSession, gauges: Gauges) -> list[Step]:
    async def step(rate: int) -> Step:
        return Step(rate, *await _short_turns(http, gauges, rate))

    return await _climb(RATES, step)


async def step_up_streams(http: aiohttp.ClientSession, gauges: Gauges) -> list[Step]:
    streams: list[asyncio.Task[None]] = []

    async def read_stream() -> None:
        async with http.post(_ROUTE, json=question(ENDLESS), raise_for_status=True) as response:
            async for data in response.content.iter_any():
                gauges.count_words(data)

    async def step(count: int) -> Step:
        while len(streams) < count:
            streams.append(asyncio.create_task(read_stream()))
            await asyncio.sleep(1 / _OPENED_A_SECOND)
        await asyncio.sleep(1)
        waits, failed, reading = await _short_turns(http, gauges, _PROBES_A_SECOND)
        return Step(count, waits, failed + sum(stream.done() for stream in streams), reading)

    try:
        return await _climb(STREAMS, step)
    finally:
        for stream in streams:
            stream.cancel()
        await asyncio.gather(*streams, return_exceptions=True)


def steps_table(title: str, steps: list[Step]) -> str:
    header = [title, "First word, ms", "p95", "Failed", *steps[0].reading.cells()]
    rows = [
        [
            step.load,
            *(f"{1000 * step.wait(share):.0f}" for share in (0.5, 0.95)),
            step.failed,
            *step.reading.cells().values(),
        ]
        for step in steps
    ]
    last = steps[-1]
    verdict = f"It gave way at {last.load}. Used up: {last.reading.exhausted()}."
    return f"{table(header, rows)}\n\n{'It held at every step.' if last.holds else verdict}"


async def _climb(loads: tuple[int, ...], step: Callable[[int], Awaitable[Step]]) -> list[Step]:
    steps: list[Step] = []
    for load in loads:
        progress(f"  {load}")
        steps.append(await step(load))
        if not steps[-1].holds:
            break
    return steps


async def _short_turns(
    http: aiohttp.ClientSession, gauges: Gauges, rate: int
) -> tuple[list[float], int, Reading]:
    """Each is sent by the clock, however late the others are, and timed from when it was due."""
    began = time.monotonic()

    async def turn(due: float) -> float | None:
        await asyncio.sleep(due - time.monotonic())
        received, waited = b"", None
        try:
            async with http.post(_ROUTE, json=question(SHORT)) as response:
                async for data in response.content.iter_any():
                    received += data
                    gauges.count_words(data)
                    if waited is None and b"w0 " in received:
                        waited = time.monotonic() - due
        except (aiohttp.ClientError, OSError):
            return None
        return waited if OPENAI_ENDING in received and is_whole(received, SHORT.words) else None

    turns = asyncio.gather(*(turn(began + number / rate) for number in range(rate * STEP_SECONDS)))
    reading = await gauges.read_over(STEP_SECONDS)
    waits = await turns
    return [wait for wait in waits if wait is not None], waits.count(None), reading
