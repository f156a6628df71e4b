"""Django looks for this module, and this class, under the ENGINE setting."""

import select
from datetime import UTC, datetime, timedelta
from typing import Any

import psycopg
from django.db import models
from django.db.backends.postgresql import base, operations
from psycopg_pool import ConnectionPool

from core.postgres.lookups import IContains

_REFUSED_OFFSET = timedelta(hours=16)

models.Field.register_lookup(IContains)
models.JSONField.register_lookup(IContains)


class DatabaseOperations(operations.DatabaseOperations):
    def adapt_datetimefield_value(self, value: Any) -> Any:
        """ISO 8601 and Python take offsets from UTC of up to a day, and PostgreSQL does not."""
        if (
            not isinstance(value, datetime)
            or abs(value.utcoffset() or timedelta()) < _REFUSED_OFFSET
        ):
            return value
        try:
            return value.astimezone(UTC)
        except OverflowError:
            return (datetime.min if value.year == 1 else datetime.max).replace(tzinfo=UTC)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """A restart leaves a whole pool dead. The pool's own check would sleep 1, 2, 4 and 8
        seconds between those that it finds, and time out long after the server was back.
        """
        for _ in range(self.pool.max_size if self.pool else 0):
            connection = super().get_new_connection(conn_params)
            if _answers(connection):
                return connection
            connection.close()
            self.pool.putconn(connection)  # which replaces it
        return super().get_new_connection(conn_params)


def _answers(connection: psycopg.Connection[Any]) -> bool:
    try:
        if not _is_local_and_silent(connection):
            ConnectionPool.check_connection(connection)
    except psycopg.Error:
        return False
    return True


def _is_local_and_silent(connection: psycopg.Connection[Any]) -> bool:
    """A Unix socket cannot be cut unnoticed: once its server has gone, there is an end to read."""
    watch = select.poll()
    watch.register(connection.fileno(), select.POLLIN)
    return connection.pgconn.host.startswith(b"/") and not watch.poll(0)
