"""Keeps started services running."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NoReturn

from agentconsole.up.service import Service

_FIRST_DELAY_SECONDS = 1
_LONGEST_DELAY_SECONDS = 30
_STEADY_SECONDS = 60  # a service that ran this long has its earlier crashes forgotten


@dataclass
class Watch:
    """Restarts one service, waiting twice as long after each crash in a row."""

    service: Service
    started_at: float = field(default_factory=time.monotonic)
    delay_seconds: int = 0
    restart_at: float | None = None

    def check(self, now: float) -> None:
        if self.restart_at is not None:
            if now >= self.restart_at:
                self.service.start()
                self.started_at, self.restart_at = now, None
        elif self.service.has_exited():
            if now - self.started_at >= _STEADY_SECONDS:
                self.delay_seconds = 0
            doubled = 2 * self.delay_seconds or _FIRST_DELAY_SECONDS
            self.delay_seconds = min(doubled, _LONGEST_DELAY_SECONDS)
            self.restart_at = now + self.delay_seconds
            news = f"The {self.service.name} service stopped. Restarting in {self.delay_seconds} s"
            print(news, file=sys.stderr)


def supervise(services: Sequence[Service]) -> NoReturn:
    watches = [Watch(service) for service in services]
    while True:
        time.sleep(0.5)
        for watch in watches:
            watch.check(time.monotonic())
