"""Notices when Redis has been away or emptied, which the channel layer never says.

Each process counts upwards in a key of its own. A count that does not rise has been lost.
"""

import asyncio
import time
from uuid import uuid4

from redis import RedisError

from core.loops import one_per_loop
from core.redis import shared_redis

CHECK_SECONDS = 2
# The layer forgets a group's members after a day, so the count is made to lapse before that.
KEEP_SECONDS = 20 * 3600


class Lapses:
    def __init__(self) -> None:
        self._key = f"agentconsole:pulse:{uuid4()}"
        self._pulse = self._lapses = 0
        self._is_away = False
        self._due = 0.0
        self._checking = asyncio.Lock()

    async def so_far(self) -> int | None:
        """None while Redis is away. However many ask, it is visited once in CHECK_SECONDS."""
        async with self._checking:
            if time.monotonic() >= self._due:
                await self._check()
                self._due = time.monotonic() + CHECK_SECONDS
        return None if self._is_away else self._lapses

    async def _check(self) -> None:
        pipeline = shared_redis().pipeline()
        pipeline.set(self._key, 0, nx=True, ex=KEEP_SECONDS)
        pipeline.incr(self._key)
        try:
            _, pulse = await pipeline.execute()
        except RedisError:
            self._is_away = True
        else:
            self._lapses += self._is_away or pulse <= self._pulse
            self._pulse, self._is_away = pulse, False


redis_lapses = one_per_loop(Lapses)
