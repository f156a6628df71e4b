"""Tells a person's other tabs that a conversation has changed, or that they are signed out.

Chat works without these notices, so trouble with Redis never reaches the socket.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import UUID

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.db import transaction
from redis import RedisError

from core.accounts.hooks import on_deactivation
from core.accounts.models import User

logger = logging.getLogger(__name__)

REJOIN_SECONDS = 5


class Tab:
    def __init__(self, user_id: int) -> None:
        self._layer: Any = get_channel_layer()
        self._group = f"chat.{user_id}"
        self._channel = ""

    async def listen(
        self, hear: Callable[[str], Awaitable[None]], check_session: Callable[[], Awaitable[None]]
    ) -> None:
        """Passes on the id of each conversation that another tab announces, until cancelled."""
        self._channel = await self._layer.new_channel()
        try:
            while True:
                with suppress(RedisError):
                    await self._layer.group_add(self._group, self._channel)
                    await check_session()  # for whatever was said while it was not listening
                    while notice := await self._layer.receive(self._channel):
                        if notice["type"] == "deactivated":
                            await check_session()
                        elif notice["from"] != self._channel:
                            await hear(notice["conversation"])
                await asyncio.sleep(REJOIN_SECONDS)
        finally:
            with suppress(RedisError):
                await self._layer.group_discard(self._group, self._channel)

    async def announce(self, conversation_id: UUID) -> None:
        await self.tell_others({"type": "changed", "conversation": str(conversation_id)})

    async def tell_others(self, notice: dict[str, str]) -> None:
        try:
            await self._layer.group_send(self._group, notice | {"from": self._channel})
        except RedisError as error:
            logger.warning("Other tabs could not be told: %s", error)


@on_deactivation
def _close_tabs(person: User) -> None:
    tell = async_to_sync(Tab(person.id).tell_others)
    transaction.on_commit(partial(tell, {"type": "deactivated"}))
