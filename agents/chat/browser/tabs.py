"""Tells a person's other tabs that a conversation has changed, or that they are signed out.

Chat works without these notices, so trouble with Redis never reaches the socket.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any
from uuid import UUID

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.db import transaction
from redis import RedisError

from agents.chat.browser import lapses
from core.accounts.hooks import on_deactivation
from core.accounts.models import User

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tab:
    user_id: int
    channel: str
    hear: Callable[[str | None], Awaitable[None]]  # which conversation changed; None if any may
    check_session: Callable[[], Awaitable[None]]

    async def stay_in_group(self) -> None:
        """Joins again after each lapse of Redis, and makes up for what it may have missed."""
        joined_after = None
        try:
            for checks in count():
                if (so_far := await lapses.redis_lapses().so_far()) not in (None, joined_after):
                    with suppress(RedisError):
                        await _layer().group_add(_group_of(self.user_id), self.channel)
                        joined_after = so_far
                        if checks:
                            await self.hear(None)
                        await self.check_session()
                await asyncio.sleep(lapses.CHECK_SECONDS)
        finally:
            with suppress(RedisError):
                await _layer().group_discard(_group_of(self.user_id), self.channel)

    async def listen(self) -> None:
        while True:
            with suppress(RedisError):
                while notice := await _layer().receive(self.channel):
                    if notice["type"] == "deactivated":
                        await self.check_session()
                    elif notice["from"] != self.channel:
                        await self.hear(notice["conversation"])
            await asyncio.sleep(lapses.CHECK_SECONDS)

    async def announce(self, conversation_id: UUID) -> None:
        notice = {"type": "changed", "conversation": str(conversation_id), "from": self.channel}
        await _tell_tabs(self.user_id, notice)


async def new_channel() -> str:
    return str(await _layer().new_channel())


async def _tell_tabs(user_id: int, notice: dict[str, str]) -> None:
    try:
        await _layer().group_send(_group_of(user_id), notice)
    except RedisError as error:
        logger.warning("Other tabs could not be told: %s", error)


@on_deactivation
def _close_tabs(person: User) -> None:
    transaction.on_commit(partial(async_to_sync(_tell_tabs), person.id, {"type": "deactivated"}))


def _layer() -> Any:
    return get_channel_layer()


def _group_of(user_id: int) -> str:
    return f"chat.{user_id}"
