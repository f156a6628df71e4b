"""What a role that is no superuser needs before the product's tables can be made."""

import psycopg
from psycopg.sql import Identifier

from agentconsole.operating.database import Database
from agentconsole.up.errors import CannotStart


def require_rights(database: Database) -> None:
    """It changes nothing."""
    name, role = (Identifier(it).as_string() for it in (database.info.dbname, database.info.user))
    [(may_create,)] = database.execute(
        """SELECT has_database_privilege(current_database(), 'CREATE')
            AND current_schema() IS NOT NULL AND has_schema_privilege(current_schema(), 'CREATE')"""
    )
    if not may_create:
        raise CannotStart(
            f"The role {role} may not create schemas and tables in {name}. "
            f"Have the server's administrator run: ALTER DATABASE {name} OWNER TO {role};"
        )
    for extension in ("pgcrypto", "vector"):
        statement = f"CREATE EXTENSION IF NOT EXISTS {extension};"
        try:
            with database.transaction(force_rollback=True):
                database.execute(statement)
        except psycopg.DatabaseError as error:
            raise CannotStart(
                f"PostgreSQL says: {error.diag.message_primary or error}. Have the server's "
                f"administrator install that extension, and run in {name}: {statement}"
            ) from error
