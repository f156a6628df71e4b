"""PostgreSQL and Redis."""

import re
from contextlib import suppress
from operator import methodcaller
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from agentconsole import variables
from agentconsole.settings.environment import env, home, text, whole_number
from agentconsole.settings.redis_address import parse_redis_address

_database_url = text(variables.DATABASE_URL)
_database = {}
if not _database_url or re.match(r"\w+://", _database_url):
    with suppress(ValueError):  # its text may quote the password
        _database = env.db_url_config(_database_url or home.database_url)
if _database.get("ENGINE") != "django.db.backends.postgresql":
    raise ImproperlyConfigured(
        "DATABASE_URL must look like postgres://user:password@host:5432/database. "
        "Percent-encode any / ? or # in the password."
    )
DATABASE_POOL_SIZE = whole_number(variables.DATABASE_POOL_SIZE)
DATABASES: dict[str, Any] = {"default": _database | {"ENGINE": "core.postgres"}}
DATABASES["default"].setdefault("OPTIONS", {})["pool"] = {
    "min_size": 1,
    "max_size": DATABASE_POOL_SIZE,
    "timeout": 15,
    # Its pauses double, so after a long outage it would wait as long again. This begins them anew.
    "reconnect_timeout": 2,
    "reconnect_failed": methodcaller("check"),
}
if not _database_url:  # a pooler, which may stand before any other, can lose plans
    DATABASES["default"]["OPTIONS"]["prepare_threshold"] = 2
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

_redis = parse_redis_address(text(variables.REDIS_URL) or home.redis_url)
REDIS_URL, REDIS_PASSWORD = _redis.url, _redis.password
CHANNEL_LAYERS = {
    "default": {
        "BACKEND": "channels_redis.core.RedisChannelLayer",
        # Longer than the layer's blocking reads, which redis-py's default would cut off.
        "CONFIG": {"hosts": [{"address": REDIS_URL, "socket_timeout": 30}]},
    }
}

CELERY_BROKER_URL = _redis.broker_url
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "default"
