"""PostgreSQL and Redis."""

from agentconsole.settings.environment import env, home

DATABASE_POOL_SIZE = env.int("AGENTCONSOLE_DATABASE_POOL_SIZE", 10)
DATABASES = {"default": env.db_url_config(env.str("DATABASE_URL", "") or home.database_url)}
DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
DATABASES["default"].setdefault("OPTIONS", {})["pool"] = {
    "min_size": 1,
    "max_size": DATABASE_POOL_SIZE,
    "timeout": 15,
}
if not env.str("DATABASE_URL", ""):  # a pooler, which may stand before any other, can lose plans
    DATABASES["default"]["OPTIONS"]["prepare_threshold"] = 2
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = env.str("REDIS_URL", "") or home.redis_url
CHANNEL_LAYERS = {
    "default": {
        "BACKEND": "channels_redis.core.RedisChannelLayer",
        # Longer than the layer's blocking reads, which redis-py's default would cut off.
        "CONFIG": {"hosts": [{"address": REDIS_URL, "socket_timeout": 30}]},
    }
}

CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://", 1)
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "default"
