"""A chat page that stays open throughout, and only listens."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bench.chaos.workloads.client import Client


@asynccontextmanager
async def left_open(client: Client, heard_of: set[str]) -> AsyncIterator[None]:
    """Gathers the conversations that it is told have changed. It never connects again."""

    async def listen() -> None:
        async for message in connection:
            match message.json() if isinstance(message.data, str) else None:
                case {"type": "changed", "conversation": str(conversation)}:
                    heard_of.add(conversation)

    async with await client.open_socket() as connection:
        listening = asyncio.create_task(listen())
        try:
            yield
        finally:
            listening.cancel()
