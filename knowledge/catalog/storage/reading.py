"""Runs one statement that cannot write, on the database that holds a dataset."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from django.db import connection, transaction
from psycopg.sql import SQL, Composed
from psycopg.types.json import JsonbLoader, set_json_loads

from core.errors import AppError, Conflict
from knowledge.catalog.definition import Dataset, SourceSpec
from knowledge.catalog.storage import outside

TIMEOUT_SECONDS = 15.0


class QueryTimeout(AppError):
    status = 504
    code = "query_timeout"


def read(
    source: SourceSpec,
    dataset: Dataset,
    statement: SQL | Composed,
    params: Sequence[Any] | Mapping[str, Any] = (),
    *,
    timeout_seconds: float = TIMEOUT_SECONDS,
) -> list[tuple[Any, ...]]:
    """The server binds the parameters. No error names a table, a column or a value."""
    try:
        with reading(source, dataset, timeout_seconds=timeout_seconds) as cursor:
            # A kept plan would be made without the values, and would outlive a change of type.
            return cursor.execute(statement, params, prepare=False).fetchall()
    except psycopg.errors.QueryCanceled as error:
        raise QueryTimeout(
            f"The query took more than {timeout_seconds:g} seconds. Narrow it with a filter."
        ) from error
    except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn) as error:
        raise Conflict(
            "The catalog no longer matches its tables. If it was just changed, try again.",
            code="catalog_changed",
        ) from error
    except psycopg.Error as error:
        if dataset.is_outside:
            raise outside.Unavailable(
                f"The source's database could not answer ({type(error).__name__})."
            ) from error
        raise


@contextmanager
def reading(
    source: SourceSpec, dataset: Dataset, *, timeout_seconds: float = TIMEOUT_SECONDS
) -> Iterator[psycopg.Cursor[Any]]:
    """A read-only transaction that is always rolled back. It raises psycopg's own errors."""
    opening = outside.connected_to(source.id) if dataset.is_outside else _here()
    with opening as database, psycopg.Cursor(database) as cursor:
        # Django's connections leave JSON as text.
        cursor.adapters.register_loader("jsonb", JsonbLoader)
        set_json_loads(json.loads, cursor)
        cursor.execute(
            "SELECT set_config('transaction_read_only', 'on', true),"
            " set_config('statement_timeout', %s, true), set_config('TimeZone', %s, true)",
            [
                str(max(1, round(timeout_seconds * 1000))),
                # An outside time without a zone is read in the catalog's.
                source.catalog.timezone if dataset.is_outside else "UTC",
            ],
        )
        yield cursor


@contextmanager
def _here() -> Iterator[psycopg.Connection[Any]]:
    with transaction.atomic():
        yield connection.connection
        transaction.set_rollback(True)
