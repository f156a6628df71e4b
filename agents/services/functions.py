"""The PostgreSQL functions that admins allow as chained actions and workflow steps."""

import json
from typing import Any

from django.db import DatabaseError, connection
from psycopg import sql

from agents.models import AllowedFunction
from core.accounts.caller import Caller
from core.errors import AppError, Invalid
from core.writes import configuring, save_valid

_TAKES_JSONB = """
    SELECT FROM pg_proc JOIN pg_namespace ON pg_namespace.oid = pronamespace
    WHERE nspname::text = %s AND proname::text = %s AND prokind = 'f' AND NOT proretset
        AND pronargs = 1 AND proargtypes[0] = 'jsonb'::regtype"""


class FunctionFailed(AppError):
    def __init__(self, error: DatabaseError) -> None:
        super().__init__(str(error).partition("\n")[0])
        self.sqlstate: str | None = getattr(error.__cause__, "sqlstate", None)


def allow_function(caller: Caller, function: AllowedFunction) -> None:
    caller.require_admin("allow database functions")
    with configuring(caller):
        save_valid(function)
        _require_defined(function, "name")


def disallow_function(caller: Caller, function: AllowedFunction) -> None:
    """Even while agents name it, since this is how an admin stops them."""
    caller.require_admin("remove database functions")
    with configuring(caller):
        function.delete()


def callable_function(name: str, field: str | None = None) -> AllowedFunction:
    """It is allowed and defined now, or this raises Invalid."""
    function = AllowedFunction.objects.filter(name=name).first()
    if function is None:
        raise Invalid(
            f"No admin has allowed the database function “{name}”."
            " Ask one to add it under Database functions.",
            field=field,
        )
    _require_defined(function, field)
    return function


def call_function(
    function: AllowedFunction, event: dict[str, Any], seconds: float, *, as_json: bool = False
) -> str | None:
    """Its value as text, inside the caller's transaction, which a failure must roll back."""
    call = sql.SQL(
        "SELECT to_json({}({}::jsonb))::text" if as_json else "SELECT {}({}::jsonb)::text"
    )
    statement = call.format(sql.Identifier(*function.schema_and_name), json.dumps(event))
    limit = str(max(1, round(min(seconds, function.timeout_seconds) * 1000)))
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT set_config('statement_timeout', %s, true)", [limit])
            cursor.execute(statement.as_string(connection.connection))
            (result,) = cursor.fetchone()
            cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")  # its failures too, and on its clock
            cursor.execute("SET CONSTRAINTS ALL DEFERRED; SET LOCAL statement_timeout TO DEFAULT")
    except DatabaseError as error:
        if connection.connection.broken:
            raise  # nothing was committed, so the job may try again
        raise FunctionFailed(error) from error
    return result


def _require_defined(function: AllowedFunction, field: str | None) -> None:
    with connection.cursor() as cursor:
        cursor.execute(_TAKES_JSONB, function.schema_and_name)
        if not cursor.rowcount:
            named = ".".join(function.schema_and_name)
            problem = f"The database has no function {named}(jsonb) that returns one value or none."
            raise Invalid(problem, field=field)
