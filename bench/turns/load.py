"""Sends turns to a server. A turn counts only with every word, in order, and a good end."""

import asyncio
import contextlib
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import aiohttp

_WORD = re.compile(rb"\bw(\d+) ")
_TURN_SECONDS = 180
OPENAI_ENDING = b'"stop"'  # the finish reason, which comes only once the answer is stored


@dataclass(frozen=True)
class Workload:
    words: int
    delay_ms: int  # between words
    streams: int  # turns open at once
    turns: int
    ramp_seconds: float = 0  # until the last stream opens

    @property
    def model(self) -> str:
        """Names the scripted model's reply, and each contender's agent for it."""
        return f"words-{self.words}-{self.delay_ms}"


@dataclass(frozen=True)
class Contender:
    name: str
    pids: list[int]  # these and their descendants do all of its work
    request: Callable[[str], dict[str, Any]]  # from a model's name to what aiohttp should post
    ending: bytes = b""  # in the stream of a turn that ended well


class BadTurn(Exception):
    pass


@dataclass
class Tally:
    first_word_seconds: list[float] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)  # of each turn begun, however it ended
    finished: int = 0
    failures: list[str] = field(default_factory=list)
    streaming: int = 0
    most_streaming: int = 0

    def note_first_word(self, seconds: float) -> None:
        self.first_word_seconds.append(seconds)
        self.streaming += 1
        self.most_streaming = max(self.most_streaming, self.streaming)


def new_session() -> aiohttp.ClientSession:
    timeout = aiohttp.ClientTimeout(total=_TURN_SECONDS)
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), timeout=timeout)


async def drive(contender: Contender, workload: Workload) -> Tally:
    """Raises BadTurn unless every turn finishes."""
    tally = await drive_for(None, contender, workload)
    if tally.failures:
        raise BadTurn(tally.failures[0])
    return tally


async def drive_for(seconds: float | None, contender: Contender, workload: Workload) -> Tally:
    """Goes on past turns that fail, and hangs up on the rest when the time is over."""
    tally, remaining = Tally(), iter(range(workload.turns))

    async def client(number: int) -> None:
        await asyncio.sleep(workload.ramp_seconds * number / workload.streams)
        for _ in remaining:
            try:
                await take_turn(http, contender, workload, tally)
            except BadTurn as error:
                tally.failures.append(str(error))

    with contextlib.suppress(TimeoutError):
        async with new_session() as http, asyncio.timeout(seconds):
            await asyncio.gather(*map(client, range(workload.streams)))
    return tally


async def take_turn(
    http: aiohttp.ClientSession, contender: Contender, workload: Workload, tally: Tally
) -> None:
    start, received, has_spoken = time.perf_counter(), bytearray(), False
    try:
        async with http.post(**contender.request(workload.model)) as response:
            async for data in response.content.iter_any():
                received += data
                if not has_spoken and (has_spoken := bool(_WORD.search(received))):
                    tally.note_first_word(time.perf_counter() - start)
    except (aiohttp.ClientError, TimeoutError) as error:
        raise BadTurn(f"{contender.name} broke off: {error!r}") from error
    finally:
        tally.seconds.append(time.perf_counter() - start)
        tally.streaming -= has_spoken
    if not (
        response.ok and contender.ending in received and is_whole(bytes(received), workload.words)
    ):
        raise BadTurn(f"{contender.name} answered {response.status}: …{bytes(received[-300:])!r}")
    tally.finished += 1


def is_whole(stream: bytes, words: int) -> bool:
    """Every word, in order. Some servers repeat the whole answer in their closing events."""
    found = [int(number) for number in _WORD.findall(stream)]
    return found == list(range(words)) * max(1, len(found) // words)
