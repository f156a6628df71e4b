"""CPU for each turn, and the wait for its first word. Contenders take turns at both."""

import asyncio
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from bench import report
from bench.processes import cpu_seconds
from bench.turns.load import Contender, Tally, Workload, drive, new_session, take_turn

Column = dict[str, list[float]]  # each contender's figure in each round
Measure = Callable[[Sequence[Contender]], list[float]]

PACED = Workload(words=200, delay_ms=10, streams=20, turns=100)
SHORT = Workload(words=20, delay_ms=0, streams=10, turns=300)
ALONE = replace(SHORT, streams=1, turns=50)
PACED_CPU, SHORT_CPU, FIRST_WORD = "Paced turn, CPU ms", "Short turn, CPU ms", "First word, ms"

_WARMING_TURNS = 100  # for every pooled connection to have planned its statements
_REST_SECONDS = 0.02  # so that no turn waits behind what the last one left to do


def cpu_ms(workload: Workload, contenders: Sequence[Contender]) -> list[float]:
    def of(contender: Contender) -> float:
        before = cpu_seconds(contender.pids)
        asyncio.run(drive(contender, workload))
        time.sleep(0.5)  # work put off until after the reply still counts
        return 1000 * (cpu_seconds(contender.pids) - before) / workload.turns

    return [of(contender) for contender in contenders]


def first_word_ms(contenders: Sequence[Contender]) -> list[float]:
    """They alternate turn by turn, since the machine's speed drifts within a second."""
    tallies = [Tally() for _ in contenders]

    async def alternate() -> None:
        async with new_session() as http:
            for _ in range(ALONE.turns):
                for contender, tally in zip(contenders, tallies, strict=True):
                    await take_turn(http, contender, ALONE, tally)
                    await asyncio.sleep(_REST_SECONDS)

    asyncio.run(alternate())
    return [1000 * statistics.median(tally.first_word_seconds) for tally in tallies]


MEASURES: dict[str, Measure] = {
    PACED_CPU: partial(cpu_ms, PACED),
    SHORT_CPU: partial(cpu_ms, SHORT),
    FIRST_WORD: first_word_ms,
}


def warm(contender: Contender) -> None:
    asyncio.run(drive(contender, replace(ALONE, turns=1)))  # alone, since it may create tables
    asyncio.run(drive(contender, replace(SHORT, turns=_WARMING_TURNS)))


def compare(
    contenders: list[Contender], titles: Sequence[str], rounds: int
) -> Mapping[str, Column]:
    """Another goes first each round, so that a busy spell hits all alike."""
    for contender in contenders:
        warm(contender)
    figures: dict[str, Column] = {title: {each.name: [] for each in contenders} for title in titles}
    for number in range(rounds):
        report.progress(f"Round {number + 1} of {rounds}")
        first = number % len(contenders)
        order = contenders[first:] + contenders[:first]
        for title in titles:
            for contender, figure in zip(order, MEASURES[title](order), strict=True):
                figures[title][contender.name].append(figure)
    return figures
