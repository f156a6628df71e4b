"""Keeps an eval run's model calls within what each provider takes."""

import asyncio
import logging
import random
import time
from dataclasses import dataclass, field

from redis import RedisError

from core.errors import AppError
from core.redis import shared_redis
from providers.errors import ProviderError

logger = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 30.0
PATIENCE_SECONDS = 180


@dataclass
class Rate:
    """One provider's. A refusal of any call makes all of them wait."""

    provider: str
    per_minute: int | None = None  # shared by every eval run, through Redis
    _not_before: float = 0
    _refusing_since: float | None = None
    _line: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def is_clear(self) -> bool:
        return self.per_minute is None and not self._pause_left

    @property
    def _pause_left(self) -> float:
        return max(self._not_before - time.monotonic(), 0)

    async def wait_for_turn(self) -> None:
        async with self._line:
            while pause := self._pause_left or await self._take_slot():  # noqa: ASYNC110
                await asyncio.sleep(pause)

    def note_answer(self) -> None:
        self._refusing_since = None

    def note_refusal(self, error: ProviderError) -> None:
        """Raises an AppError once waiting seems to be of no use."""
        now = time.monotonic()
        self._refusing_since = self._refusing_since or now
        refused_for = now - self._refusing_since
        backoff = min(max(refused_for, FIRST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS)
        pause = error.retry_after_seconds or backoff * random.uniform(0.75, 1.25)
        if refused_for + pause > PATIENCE_SECONDS:
            raise AppError(error.message, code="rate_limited")
        self._not_before = max(self._not_before, now + pause)

    async def _take_slot(self) -> float:
        """0 if it was free, and otherwise the seconds until the next."""
        if self.per_minute is None:
            return 0
        key, milliseconds = f"evals:slot:{self.provider}", -(-60_000 // self.per_minute)
        try:
            if await shared_redis().set(key, 1, nx=True, px=milliseconds):
                return 0
            return float(max(await shared_redis().pttl(key), 1) / 1000)
        except RedisError as error:
            logger.warning("Each eval run keeps its own pace until Redis is back: %s", error)
            self._not_before = time.monotonic() + milliseconds / 1000
            return 0
