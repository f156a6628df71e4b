"""The kinds of work, and the lanes that keep each one going."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from bench.chaos.ledger import Ledger, Piece
from bench.chaos.workloads import chat, deaf, doors, unattended
from bench.chaos.workloads.client import TROUBLES, Client

PIECE_SECONDS = 180

Work = Callable[[Client, Piece, random.Random], Awaitable[None]]


@dataclass(frozen=True)
class Workload:
    work: Work
    pause_seconds: float  # between one piece and the next, on average


WORKLOADS = {
    "OpenAI stream": Workload(partial(chat.talk, doors.openai), 1),
    "AG-UI stream": Workload(partial(chat.talk, doors.ag_ui), 1),
    "WebSocket": Workload(partial(chat.talk, doors.socket), 1),
    "tool call": Workload(chat.order, 1),
    "built-in tools": Workload(chat.look_up, 0.5),
    "approval": Workload(chat.order_with_approval, 2),
    "background run": Workload(unattended.order, 2),
    "upload": Workload(unattended.upload, 2),
    "eval": Workload(unattended.evaluate, 8),
    "workflow": Workload(unattended.start_workflow, 4),
    "never reads": Workload(deaf.ask, 6),
}


async def attempt(piece: Piece, work: Awaitable[None]) -> None:
    try:
        await asyncio.wait_for(work, PIECE_SECONDS)
    except TROUBLES as trouble:
        piece.trouble = f"{type(trouble).__name__}: {trouble}"


async def do_one(kind: str, client: Client, ledger: Ledger, chance: random.Random) -> None:
    piece = ledger.begin(kind)
    await attempt(piece, WORKLOADS[kind].work(client, piece, chance))


async def keep_doing(
    kind: str, client: Client, ledger: Ledger, chance: random.Random, over: asyncio.Event
) -> None:
    while not over.is_set():
        await do_one(kind, client, ledger, chance)
        pause = asyncio.create_task(over.wait())
        await asyncio.wait(
            [pause], timeout=WORKLOADS[kind].pause_seconds * chance.uniform(0.5, 1.5)
        )
        pause.cancel()
