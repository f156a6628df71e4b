"""Puts the rows back after a write, so that no request spoils them for the next."""

from django.db import connection

from tests.support.emptying import KEPT


class Snapshot:
    def __init__(self):
        tables = sorted(set(connection.introspection.django_table_names(only_existing=True)) - KEPT)
        _execute("CREATE SCHEMA snapshot;")
        self._restoring = []
        for table in tables:
            columns = _stored_columns(table)
            _execute(f"CREATE TABLE snapshot.{table} AS SELECT {columns} FROM {table};")
            self._restoring.append(
                f"DELETE FROM {table}; INSERT INTO {table} ({columns}) TABLE snapshot.{table};"
            )

    def restore(self):
        # As a replica, it fires no trigger and checks no key.
        _execute("SET LOCAL session_replication_role = replica;", *self._restoring)


def _stored_columns(table):
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT string_agg(quote_ident(attname), ',' ORDER BY attnum) FROM pg_attribute "
            "WHERE attrelid = %s::regclass AND attnum > 0 "
            "AND NOT attisdropped AND attgenerated = ''",
            [table],
        )
        return cursor.fetchone()[0]


def _execute(*statements):
    """One string is one transaction."""
    with connection.cursor() as cursor:
        cursor.execute("".join(statements))
