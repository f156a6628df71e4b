"""PostgreSQL, its migrations, the state database and Redis."""

import redis
from django.conf import settings

from agentconsole.doctor.findings import Finding
from agentconsole.home import Home
from agentconsole.operating.database import Database
from agentconsole.operating.embedded import is_embedded
from agentconsole.operating.schema import applied_migrations, outstanding, unknown
from knowledge.state import keeper
from knowledge.state.models import Namespace


def unreachable_database(home: Home, error: Exception) -> Finding:
    if is_embedded(home):
        return _not_running("PostgreSQL", home, "postgres.log")
    mend = "Check DATABASE_URL, and that the server is running."
    return Finding("FAIL", "PostgreSQL", str(error.__cause__), mend)


def check_database(database: Database) -> Finding:
    [(version, logged, has_vectors)] = database.execute(
        """SELECT current_setting('server_version'), current_setting('log_min_error_statement'),
            EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector')"""
    )
    if not has_vectors:
        return Finding("FAIL", "PostgreSQL", "It lacks pgvector.", "Install that on the server.")
    if logged != "panic":
        seen = "It logs failed statements, which can hold the key to a secret's outer layer."
        return Finding("warn", "PostgreSQL", seen, "Set log_min_error_statement = panic.")
    return Finding("ok", "PostgreSQL", f"Version {version} answers.")


def check_migrations(database: Database) -> Finding:
    applied = applied_migrations(database)
    if later := unknown(applied):
        seen = f"The database is newer than this code, which lacks {', '.join(later[:3])}."
        mend = "Upgrade the code, or restore the backup from before the upgrade."
        return Finding("FAIL", "Migrations", seen, mend)
    if waiting := outstanding(applied):
        mend = "Stop the product and run bin/up, which backs up and migrates."
        return Finding("FAIL", "Migrations", f"Not yet applied: {len(waiting)}.", mend)
    return Finding("ok", "Migrations", "The database matches the code.")


def check_state() -> Finding:
    if not Namespace.objects.exists():
        return Finding("ok", "State", "No agent keeps any.")
    if (state := keeper.availability()).is_on:
        return Finding("ok", "State", "It is on, and confined.")
    return Finding("FAIL", "State", state.reason, state.remedy or "See docs/reference/memory.md.")


def check_redis(home: Home) -> Finding:
    try:
        timeouts = {"socket_timeout": 5, "socket_connect_timeout": 5}
        with redis.from_url(settings.REDIS_URL, **timeouts) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        if home.redis_url == settings.REDIS_URL:
            return _not_running("Redis", home, "redis.log")
        mend = "Check REDIS_URL, and that the server is running."
        return Finding("FAIL", "Redis", str(error), mend)
    return Finding("ok", "Redis", "It answers.")


def _not_running(subject: str, home: Home, log: str) -> Finding:
    mend = f"Check AGENTCONSOLE_HOME, and run bin/up. If that fails, read {home.logs_folder / log}."
    return Finding("FAIL", subject, f"It is not running in {home.path}.", mend)
