"""Another database on the test's own PostgreSQL, under a login of its own."""

from contextlib import contextmanager

import psycopg
from django.db import connection
from psycopg.conninfo import make_conninfo


@contextmanager
def database_with_login(name, tables, password):
    """Gives the connection string. `tables` is SQL that makes them, and grants them to `name`."""
    settings = connection.settings_dict
    ours = make_conninfo(host=settings["HOST"], user=settings["USER"], dbname=settings["NAME"])
    with psycopg.connect(ours, autocommit=True) as server:
        server.execute(f"CREATE ROLE {name} LOGIN")
        server.execute(f"CREATE DATABASE {name}")
        with psycopg.connect(ours, dbname=name) as database:
            database.execute(tables)
        yield make_conninfo(ours, user=name, dbname=name, password=password)
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")
        server.execute(f"DROP ROLE {name}")
