"""Makes the state database, revokes what a login must not have, and checks that it did."""

import hashlib
from contextlib import suppress
from typing import Any

import psycopg
from django.db import connection
from psycopg.sql import SQL, Identifier

from knowledge.state.results import Availability

MAX_CONNECTIONS = 30

_REVOKED = (
    "^(set_config|lo_.*|loread|lowrite|pg_(try_)?advisory_.*|.*_to_xml.*|pg_notify|ts_stat"
    "|ts_rewrite|pg_(cancel|terminate)_backend|pg_logical_emit_message)$"
)
# The product's own role must keep what it had only as one of PUBLIC. pg_dump calls set_config.
_STILL_TO_RUN = """
    SELECT 'REVOKE EXECUTE ON FUNCTION ' || string_agg(oid::regprocedure::text, ', ')
        || ' FROM PUBLIC;'
    FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace AND proname ~ %(revoked)s
        AND has_function_privilege('public', oid, 'EXECUTE') HAVING count(*) > 0
    UNION ALL
    SELECT format('GRANT EXECUTE ON FUNCTION %%s TO %%I;', oid::regprocedure, current_user)
    FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace
        AND proname IN ('pg_terminate_backend', 'set_config')
        AND (NOT has_function_privilege(oid, 'EXECUTE')
            OR has_function_privilege('public', oid, 'EXECUTE'))
    UNION ALL
    SELECT format('GRANT CONNECT, TEMP ON DATABASE %%1$I TO %%2$I; '
        || 'REVOKE ALL ON DATABASE %%1$I FROM PUBLIC;', datname, current_user)
    FROM pg_database WHERE datname IN (current_database(), %(product)s)
        AND has_database_privilege('public', oid, 'CONNECT, TEMP, CREATE')
    UNION ALL
    SELECT 'REVOKE CREATE ON SCHEMA public FROM PUBLIC;' FROM pg_namespace
    WHERE nspname = 'public' AND has_schema_privilege('public', oid, 'CREATE')
"""
_OBJECTS = """
    CREATE SCHEMA IF NOT EXISTS agentconsole;
    GRANT USAGE ON SCHEMA agentconsole TO PUBLIC;
    CREATE UNLOGGED TABLE IF NOT EXISTS agentconsole.calls (
        pid int PRIMARY KEY, login name, agent text, username text, conversation text);
    CREATE OR REPLACE FUNCTION agentconsole.bytes_in(schema_name text) RETURNS bigint
    LANGUAGE sql SET search_path = pg_catalog AS $$
        SELECT coalesce(sum(pg_total_relation_size(c.oid)), 0)::bigint
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE nspname = schema_name AND relkind IN ('r', 'm', 'S') $$;
    CREATE OR REPLACE FUNCTION agentconsole.changed_a_role() RETURNS boolean
    LANGUAGE sql SET search_path = pg_catalog AS $$
        SELECT EXISTS (SELECT FROM pg_locks WHERE pid = pg_backend_pid()
            AND mode = 'RowExclusiveLock'
            AND relation IN ('pg_authid'::regclass, 'pg_db_role_setting'::regclass)) $$;
""" + "".join(
    f"""CREATE OR REPLACE FUNCTION agentconsole.current_{column}() RETURNS text
    LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
        SELECT {column} FROM agentconsole.calls
        WHERE pid = pg_backend_pid() AND login = session_user $$;"""
    for column in ("agent", "username", "conversation")
)


def product_parameters() -> dict[str, Any]:
    given = connection.get_connection_params()
    ours = ("context", "cursor_factory", "prepare_threshold")
    return {"connect_timeout": 10} | {k: v for k, v in given.items() if k not in ours}


def state_database() -> str:
    product = str(connection.settings_dict["NAME"])
    fits = len(product.encode()) <= 57
    return f"{product if fits else hashlib.sha256(product.encode()).hexdigest()[:32]}_state"


def keeper_parameters() -> dict[str, Any]:
    """The product's own role, in the state database. It never runs a namespace's SQL."""
    options = "-c search_path=pg_catalog -c lock_timeout=5s"
    return product_parameters() | {"dbname": state_database(), "options": options}


def install() -> Availability:
    name = state_database()
    with psycopg.connect(**product_parameters(), autocommit=True) as product:
        product.execute("SELECT pg_advisory_lock(hashtext('agentconsole.state'))")
        [(role, makes_roles, makes_databases, exists)] = product.execute(
            """SELECT quote_ident(rolname), rolsuper OR rolcreaterole, rolsuper OR rolcreatedb,
                EXISTS (SELECT FROM pg_database WHERE datname = %s)
            FROM pg_roles WHERE rolname = current_user""",
            [name],
        )
        needs = {"CREATEROLE": makes_roles, "CREATEDB": makes_databases or exists}
        if lacking := [right for right, held in needs.items() if not held]:
            reason = f"The database role {role} lacks {' and '.join(lacking)}."
            return Availability(False, reason, f"ALTER ROLE {role} {' '.join(lacking)};")
        if not exists:
            create = SQL(
                "CREATE DATABASE {} TEMPLATE template0 ENCODING 'UTF8' CONNECTION LIMIT {}"
            )
            product.execute(create.format(Identifier(name), MAX_CONNECTIONS))
        with psycopg.connect(**keeper_parameters(), autocommit=True) as keeper:
            return _confine(keeper, product.info.dbname, role)


def _confine(keeper: psycopg.Connection[Any], product: str, role: str) -> Availability:
    name = keeper.info.dbname
    try:
        keeper.execute(_OBJECTS)
    except psycopg.errors.InsufficientPrivilege:
        remedy = f"ALTER DATABASE {Identifier(name).as_string()} OWNER TO {role};"
        return Availability(False, f"The database role {role} does not own {name}.", remedy)
    asked = {"revoked": _REVOKED, "product": product}
    for (statement,) in keeper.execute(_STILL_TO_RUN, asked).fetchall():
        with suppress(psycopg.errors.InsufficientPrivilege):
            keeper.execute(statement)
    # A revocation by someone who is not the owner only warns.
    if left := [statement for (statement,) in keeper.execute(_STILL_TO_RUN, asked)]:
        reason = f"Some revocations did not take effect. A superuser must run them in {name}."
        return Availability(False, reason, "\n".join(left))
    return Availability(True)
