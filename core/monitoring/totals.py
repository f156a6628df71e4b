"""The installation's totals: one hash in Redis, to which every process on every machine adds."""

import atexit
import json
import threading
import time
from typing import Any

import redis

from core.monitoring.meters import Series, put_back, take_unshared
from core.redis import blocking_redis

KEY = "agentconsole:metrics"
SHARE_SECONDS = 2


def share() -> None:
    """While Redis is down the counts stay here, where they take no more room as they grow."""
    if not (amounts := take_unshared()):
        return
    try:
        with blocking_redis().pipeline() as transaction:
            for series, amount in amounts.items():
                transaction.hincrbyfloat(KEY, json.dumps(series), amount)
            transaction.execute()
    except redis.RedisError:
        put_back(amounts)


def keep_sharing() -> None:
    """For a process that lasts. It has a thread of its own, so that no turn waits for it."""

    def repeat() -> None:
        while True:
            time.sleep(SHARE_SECONDS)
            share()

    threading.Thread(target=repeat, name="metrics", daemon=True).start()
    atexit.register(share)


def read_totals() -> dict[Series, float]:
    """Raises RedisError."""
    share()
    stored: Any = blocking_redis().hgetall(KEY)
    return {tuple(json.loads(series)): float(amount) for series, amount in stored.items()}
