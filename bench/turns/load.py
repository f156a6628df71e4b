"""Sends turns to a server. A turn that loses a word stops the benchmark."""

import asyncio
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import aiohttp

_WORD = re.compile(rb"\bw(\d+) ")
_TURN_SECONDS = 180


@dataclass(frozen=True)
class Workload:
    words: int
    delay_ms: int  # between words
    streams: int  # turns open at once
    turns: int

    @property
    def model(self) -> str:
        """Names the scripted model's reply, and each contender's agent for it."""
        return f"words-{self.words}-{self.delay_ms}"


@dataclass(frozen=True)
class Contender:
    name: str
    pids: list[int]  # these and their descendants do all of its work
    request: Callable[[str], dict[str, Any]]  # from a model's name to what aiohttp should post


class BadTurn(Exception):
    pass


@dataclass
class Tally:
    first_word_seconds: list[float] = field(default_factory=list)
    streaming: int = 0
    most_streaming: int = 0

    def note_first_word(self, seconds: float) -> None:
        self.first_word_seconds.append(seconds)
        self.streaming += 1
        self.most_streaming = max(self.most_streaming, self.streaming)


async def drive(contender: Contender, workload: Workload) -> Tally:
    tally, remaining = Tally(), iter(range(workload.turns))

    async def client() -> None:
        for _ in remaining:
            await _turn(http, contender, workload, tally)

    connector = aiohttp.TCPConnector(limit=0)
    timeout = aiohttp.ClientTimeout(total=_TURN_SECONDS)
    async with aiohttp.ClientSession(connector=connector, timeout=timeout) as http:
        await asyncio.gather(*(client() for _ in range(workload.streams)))
    return tally


async def _turn(
    http: aiohttp.ClientSession, contender: Contender, workload: Workload, tally: Tally
) -> None:
    start, received, has_spoken = time.perf_counter(), bytearray(), False
    async with http.post(**contender.request(workload.model)) as response:
        async for data in response.content.iter_any():
            received += data
            if not has_spoken and (has_spoken := bool(_WORD.search(received))):
                tally.note_first_word(time.perf_counter() - start)
    if not (response.ok and is_whole(bytes(received), workload.words)):
        raise BadTurn(f"{contender.name} answered {response.status}: …{bytes(received[-300:])!r}")
    tally.streaming -= 1


def is_whole(stream: bytes, words: int) -> bool:
    """Every word, in order. Some servers repeat the whole answer in their closing events."""
    found = [int(number) for number in _WORD.findall(stream)]
    return found == list(range(words)) * max(1, len(found) // words)
