"""Tells a person's other tabs that a conversation has changed, over the channel layer.

Chat works without these notices, so trouble with Redis never reaches the socket.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any
from uuid import UUID

from channels.layers import get_channel_layer
from redis import RedisError

logger = logging.getLogger(__name__)

REJOIN_SECONDS = 5


class Tab:
    def __init__(self, user_id: int) -> None:
        self._layer: Any = get_channel_layer()
        self._group = f"chat.{user_id}"
        self._channel = ""

    async def listen(self, hear: Callable[[str], Awaitable[None]]) -> None:
        """Passes on the id of each conversation that another tab announces, until cancelled."""
        self._channel = await self._layer.new_channel()
        try:
            while True:
                with suppress(RedisError):
                    await self._layer.group_add(self._group, self._channel)
                    while notice := await self._layer.receive(self._channel):
                        if notice["from"] != self._channel:
                            await hear(notice["conversation"])
                await asyncio.sleep(REJOIN_SECONDS)
        finally:
            with suppress(RedisError):
                await self._layer.group_discard(self._group, self._channel)

    async def announce(self, conversation_id: UUID) -> None:
        notice = {"type": "changed", "conversation": str(conversation_id), "from": self._channel}
        try:
            await self._layer.group_send(self._group, notice)
        except RedisError as error:
            logger.warning("Other tabs could not be told of a turn: %s", error)
