from functools import cache

import redis
from django.conf import settings
from redis.asyncio import BlockingConnectionPool, Redis

from core.loops import one_per_loop


@one_per_loop
def shared_redis() -> Redis:
    """Commands wait for one of a few connections, so none of them may block."""
    pool = BlockingConnectionPool.from_url(settings.REDIS_URL, max_connections=10)
    return Redis(connection_pool=pool)


@cache
def blocking_redis() -> redis.Redis:
    """For threads. It soon gives up on a Redis that does not answer."""
    return redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2)
