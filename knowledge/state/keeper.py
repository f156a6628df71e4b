"""What the product's own role does in the state database. Each function is one short visit."""

import atexit
import hashlib
import hmac
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

import psycopg
from django.db import connection
from psycopg.sql import SQL, Identifier
from psycopg_pool import ConnectionPool

from core.vault.keys import derive_key, require_master_key
from knowledge.state.installing import install, keeper_parameters, state_database
from knowledge.state.models import Namespace
from knowledge.state.results import Availability, Identity, StateOff

CONNECTIONS_PER_LOGIN = 4

_verdicts: dict[str, tuple[float, Availability]] = {}


def availability() -> Availability:
    """Verified again every five minutes while it is on, and every five seconds while it is off."""
    until, verdict = _verdicts.get(state_database(), (0.0, Availability(False)))
    if time.monotonic() >= until:
        try:
            verdict = install()
        except psycopg.Error as error:
            cause = error.diag.message_primary or "it could not be reached"
            verdict = Availability(False, f"The state database could not be prepared: {cause}.")
        _verdicts[state_database()] = (time.monotonic() + (300 if verdict.is_on else 5), verdict)
    return verdict


def require_on() -> None:
    if not (verdict := availability()).is_on:
        raise StateOff(f"State is off. {verdict.reason} {verdict.remedy}".strip())


def login_prefix() -> str:
    """Roles belong to the whole cluster, which other installations may share."""
    return f"agentconsole_{hashlib.sha256(state_database().encode()).hexdigest()[:8]}_"


def login_of(namespace: Namespace) -> str:
    return login_prefix() + namespace.key


def schema_of(namespace: Namespace) -> str:
    return f"ns_{namespace.name}_{namespace.key}"


def password_of(namespace: Namespace) -> str:
    key = derive_key(require_master_key(), "state logins")
    return hmac.new(key, login_of(namespace).encode(), "sha256").hexdigest()


@cache
def _pool() -> ConnectionPool[Any]:
    pool = ConnectionPool(
        kwargs=keeper_parameters() | {"autocommit": True},
        min_size=0,
        max_size=2,
        timeout=10,
        reconnect_timeout=8,  # its pauses double, and would go on long after an outage had ended
        check=ConnectionPool.check_connection,
        open=True,
    )
    atexit.register(pool.close)
    return pool


def provide(namespace: Namespace, *, afresh: bool = False) -> None:
    """Makes the login and its schema, or puts them back as they should be."""
    login = login_of(namespace)
    with _pool().connection() as keeper, keeper.transaction():
        names = _names(keeper, namespace)
        keeper.execute("LOCK agentconsole.calls IN SHARE UPDATE EXCLUSIVE MODE")  # one at a time
        if not keeper.execute("SELECT 1 FROM pg_roles WHERE rolname = %s", [login]).fetchone():
            keeper.execute(
                SQL("CREATE ROLE {login}; GRANT {login} TO CURRENT_USER").format(**names)
            )
        if afresh:
            keeper.execute(SQL("DROP SCHEMA IF EXISTS {schema} CASCADE").format(**names))
        verifier = keeper.pgconn.encrypt_password(
            password_of(namespace).encode(), login.encode(), b"scram-sha-256"
        )
        # The schema stays ours, so that the login cannot open it to another.
        steps = SQL("""
            ALTER ROLE {login} LOGIN CONNECTION LIMIT {limit} PASSWORD {verifier};
            ALTER ROLE {login} RESET ALL;
            ALTER ROLE {login} IN DATABASE {database} RESET ALL;
            GRANT CONNECT ON DATABASE {database} TO {login};
            CREATE SCHEMA IF NOT EXISTS {schema};
            GRANT USAGE, CREATE ON SCHEMA {schema} TO {login}""")
        keeper.execute(
            steps.format(limit=CONNECTIONS_PER_LOGIN, verifier=verifier.decode(), **names)
        )


def remove(namespace: Namespace) -> None:
    provide(namespace)
    steps = SQL("""
        LOCK agentconsole.calls IN SHARE UPDATE EXCLUSIVE MODE;
        DROP SCHEMA {schema} CASCADE;
        REVOKE ALL ON DATABASE {database} FROM {login};
        DROP OWNED BY {login};
        DROP ROLE {login}""")
    with _pool().connection() as keeper, keeper.transaction():
        keeper.execute(steps.format(**_names(keeper, namespace)))


def _names(keeper: psycopg.Connection[Any], namespace: Namespace) -> dict[str, Any]:
    return {
        "login": Identifier(login_of(namespace)),
        "schema": Identifier(schema_of(namespace)),
        "database": Identifier(keeper.info.dbname),
    }


def record(pid: int, namespace: Namespace, identity: Identity) -> None:
    with _pool().connection() as keeper:
        keeper.execute(
            """INSERT INTO agentconsole.calls VALUES (%s, %s, %s, %s, %s) ON CONFLICT (pid)
            DO UPDATE SET (login, agent, username, conversation) =
                (excluded.login, excluded.agent, excluded.username, excluded.conversation)""",
            [pid, login_of(namespace), identity.agent, identity.user, identity.conversation],
        )


def end(namespace: Namespace, pid: int | None = None) -> None:
    """Ends one of the login's sessions, or all. The watchdog gets any that this misses."""
    with suppress(psycopg.Error), _pool().connection() as keeper:
        keeper.execute(
            """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
            WHERE usename = %s AND pid = coalesce(%s, pid)""",
            [login_of(namespace), pid],
        )


def forget_ended_calls() -> None:
    with _pool().connection() as keeper:
        keeper.execute(
            "DELETE FROM agentconsole.calls WHERE pid NOT IN (SELECT pid FROM pg_stat_activity)"
        )


def bytes_in(namespaces: Iterable[Namespace]) -> dict[Namespace, int]:
    by_schema = {schema_of(each): each for each in namespaces}
    with _pool().connection() as keeper:
        sizes = keeper.execute(
            "SELECT name, agentconsole.bytes_in(name) FROM unnest(%s::text[]) name", [[*by_schema]]
        )
        return {by_schema[name]: size for name, size in sizes}


def forget_passwords() -> None:
    """In the product's own transaction. Each login is given a password again at its next call."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT rolname FROM pg_roles WHERE starts_with(rolname, %s)", [login_prefix()]
        )
        for (login,) in cursor.fetchall():
            cursor.execute(f"ALTER ROLE {Identifier(login).as_string()} PASSWORD NULL")


def was_used(namespace: Namespace) -> bool:
    """It needs no state database, since roles belong to the cluster."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_roles WHERE rolname = %s", [login_of(namespace)])
        return bool(cursor.fetchone())
