"""A plain connection, for work that cannot count on the tables matching the models."""

from typing import Any

import psycopg

from agentconsole.up.errors import CannotStart
from knowledge.state.installing import product_parameters

Database = psycopg.Connection[Any]


def connect() -> Database:
    """Not through the pool, which would retry for a long time and then hide the reason."""
    try:
        return psycopg.connect(**product_parameters(), autocommit=True)
    except psycopg.Error as error:
        raise CannotStart(f"Cannot reach PostgreSQL. Check DATABASE_URL.\n{error}") from error


def has_table(database: Database, name: str) -> bool:
    return database.execute("SELECT to_regclass(%s)", [name]).fetchone() != (None,)
