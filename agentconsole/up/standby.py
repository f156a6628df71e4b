"""Holds a worker's place, in a fraction of its memory, until its queue has a message.

`python -m agentconsole.up.standby QUEUE COMMAND…` then becomes COMMAND, with the same process id.
"""

import contextlib
import os
import sys
import time

from django.conf import settings

import core.tracing.apps  # noqa: F401  # has redis load without what it would otherwise bring

import redis  # isort: skip

_POLL_SECONDS = 0.2
_SIGN_SECONDS = 10  # outlasts the worker's start, so the queue is never seen with neither
_TIMEOUTS = {"socket_timeout": 5, "socket_connect_timeout": 5}


def is_standing_by(queue: str) -> bool:
    with redis.from_url(settings.REDIS_URL, **_TIMEOUTS) as broker:
        return bool(broker.exists(_sign(queue)))


def wait_for_message(queue: str) -> None:
    """Celery keeps a queue as a list of the same name. The message is left for the worker."""
    with redis.from_url(settings.REDIS_URL, **_TIMEOUTS) as broker:
        while True:
            with contextlib.suppress(redis.RedisError):
                broker.set(_sign(queue), "", ex=_SIGN_SECONDS)
                if broker.llen(queue):
                    return
            time.sleep(_POLL_SECONDS)


def _sign(queue: str) -> str:
    return f"standby:{queue}"


if __name__ == "__main__":
    wait_for_message(sys.argv[1])
    os.execv(sys.argv[2], sys.argv[2:])
