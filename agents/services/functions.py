"""The PostgreSQL functions that admins allow as chained actions."""

from django.db import connection

from agents.models import AllowedFunction
from core.accounts.caller import Caller
from core.errors import Invalid
from core.writes import configuring, save_valid

_TAKES_JSONB = """
    SELECT FROM pg_proc JOIN pg_namespace ON pg_namespace.oid = pronamespace
    WHERE nspname::text = %s AND proname::text = %s AND prokind = 'f' AND NOT proretset
        AND pronargs = 1 AND proargtypes[0] = 'jsonb'::regtype"""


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
        raise Invalid(f"No admin has allowed the database function “{name}”.", field=field)
    _require_defined(function, field)
    return function


def _require_defined(function: AllowedFunction, field: str | None) -> None:
    with connection.cursor() as cursor:
        cursor.execute(_TAKES_JSONB, function.schema_and_name)
        if not cursor.rowcount:
            named = ".".join(function.schema_and_name)
            problem = f"The database has no function {named}(jsonb) that returns one value or none."
            raise Invalid(problem, field=field)
