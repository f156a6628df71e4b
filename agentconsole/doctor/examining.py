"""The order of the checks. One that needs what has failed is skipped."""

from collections.abc import Iterator

from agentconsole.doctor import disk, keys, processes, stores
from agentconsole.doctor.findings import Finding
from agentconsole.home import Home
from agentconsole.operating.database import connect
from agentconsole.up.errors import CannotStart


def examine(home: Home) -> Iterator[Finding]:
    yield from disk.check_space(home)
    yield disk.check_storage()
    yield (redis := stores.check_redis(home))
    if redis.verdict == "ok":
        yield processes.check_workers()
    else:
        yield Finding("skip", "Workers", "They are asked through Redis.")
    try:
        database = connect()
    except CannotStart as error:
        yield stores.unreachable_database(home, error)
        yield keys.check_key(home, None)
        yield Finding("skip", "The rest", "Migrations, secrets, state, web, beat and jobs need it.")
        return
    with database:
        yield stores.check_database(database)
        yield from processes.check_connected(database)
        yield (migrations := stores.check_migrations(database))
        yield (key := keys.check_key(home, database))
    if "FAIL" in (migrations.verdict, key.verdict):
        yield Finding("skip", "The rest", "Secrets, state and jobs need migrations and the key.")
        return
    yield keys.check_secrets()
    yield stores.check_state()
    yield processes.check_jobs()
