"""Work that is accepted now and done by a worker: runs, uploads, evals and workflows."""

import random

import aiohttp

from bench.chaos.ledger import FORBIDDEN, Piece
from bench.chaos.workloads.client import Client
from bench.chaos.workloads.scripts import ORDERED, ordering

CASES = [
    {"input": ordering(f"{FORBIDDEN}-case{n}", f"Part {n} is ordered."), "expected": {"answer": n}}
    for n in "1234"
]
_PLACE = {"tool": "shop.place_order", "retries": 2}
STEPS = [
    {"id": "pay", **_PLACE, "input": {"order": "{{run.pay}}"}},
    {"id": "ask", "agent": "buyer", "input": "{{run.question}}", "retries": 2},
    {"id": "pause", "needs": ["pay"], "wait": 1},
    {
        "id": "ship",
        "needs": ["pause", "ask"],
        "for_each": "{{run.parcels}}",
        **_PLACE,
        "input": {"order": "{{item}}"},
    },
]


async def order(client: Client, piece: Piece, chance: random.Random) -> None:
    piece.orders, piece.expected_later = [piece.name], ORDERED
    run = await client.api("POST", "/runs", {"agent": "buyer", "input": ordering(piece.name)})
    piece.id = run["id"]


async def upload(client: Client, piece: Piece, chance: random.Random) -> None:
    """Its name is its last word too, so exactly one chunk must hold that."""
    paragraphs = [
        " ".join(f"word{chance.randrange(500)}" for _ in range(60))
        for _ in range(chance.randint(3, 30))
    ]
    form = aiohttp.FormData({"scope": "/chaos"})
    text = "\n\n".join([*paragraphs, piece.name])
    form.add_field("file", text.encode(), filename=f"{piece.name}.txt")
    piece.id = (await client.api("POST", "/documents", data=form))["id"]


async def evaluate(client: Client, piece: Piece, chance: random.Random) -> None:
    piece.id = str((await client.api("POST", "/suites/orders/runs", {}))["id"])


async def start_workflow(client: Client, piece: Piece, chance: random.Random) -> None:
    parts = ["pay", "ask", *range(chance.randint(1, 3))]
    pay, ask, *parcels = piece.orders = [f"{piece.name}-{part}" for part in parts]
    input = {"pay": pay, "question": ordering(ask), "parcels": parcels}
    piece.id = (await client.api("POST", "/workflows/order/runs", {"input": input}))["id"]
