"""Work that somebody waits for: talk, searches, orders, and orders that need approval."""

import asyncio
import random
from contextlib import suppress

from bench.chaos.ledger import FORBIDDEN, Piece
from bench.chaos.workloads import doors
from bench.chaos.workloads.client import TROUBLES, Client
from bench.chaos.workloads.scripts import ORDERED, ordering, saying, script

GOES_ON = 0.8  # the chance that a conversation has another turn
DENIED = 0.25


async def talk(door: doors.Door, client: Client, piece: Piece, chance: random.Random) -> None:
    piece.expected = " ".join(f"{piece.name}.{n}" for n in range(chance.randint(3, 20)))
    piece.conversation = client.going_well.pop(0) if client.going_well else ""
    await door(client, piece, "desk", script(saying(piece.expected)))
    if chance.random() < GOES_ON:
        client.going_well.append(piece.conversation)


async def look_up(client: Client, piece: Piece, chance: random.Random) -> None:
    """Through built-in tools. The query is slow, so that a fault can meet it."""
    calls = [["search", {"query": piece.name}], ["db_query", {"sql": "SELECT pg_sleep(2)"}]]
    piece.expected = f"{piece.name} was looked up."
    steps = script({"calls": calls}, saying(piece.expected))
    await chance.choice(doors.DOORS)(client, piece, "clerk", steps)


async def order(client: Client, piece: Piece, chance: random.Random) -> None:
    piece.orders, piece.expected = [piece.name], f"{piece.name} is on its way to you."
    await chance.choice(doors.DOORS)(client, piece, "buyer", ordering(piece.name, piece.expected))


async def order_with_approval(client: Client, piece: Piece, chance: random.Random) -> None:
    """It returns once the run waits. `keep_deciding` does the rest."""
    piece.orders = [] if chance.random() < DENIED else [piece.name]
    name = piece.name if piece.orders else f"{FORBIDDEN}-{piece.name}"
    piece.expected_later = ORDERED
    await doors.ag_ui(client, piece, "junior", ordering(name))


async def keep_deciding(client: Client) -> None:
    """Sends each decision twice at once, as an impatient person would."""
    while True:
        with suppress(*TROUBLES):
            for approval in (await client.api("GET", "/approvals?status=pending"))["results"]:
                is_denied = approval["arguments"]["order"].startswith(FORBIDDEN)
                path = f"/approvals/{approval['id']}/{'deny' if is_denied else 'approve'}"
                twice = (client.api("POST", path, {}) for _ in range(2))
                await asyncio.gather(*twice, return_exceptions=True)
        await asyncio.sleep(1.5)


async def go_on(client: Client, piece: Piece, conversation: str) -> None:
    piece.conversation, piece.expected = conversation, "Yes."
    await doors.openai(client, piece, "desk", script({"text": piece.expected}))
