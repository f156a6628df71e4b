"""Puts rows into a stored table in bulk, counts them and takes them out."""

from collections.abc import Iterable, Sequence
from typing import Any

from psycopg.sql import SQL, Composed, Identifier

from core import progress
from knowledge.catalog.definition import SourceSpec
from knowledge.catalog.storage.layout import writing
from knowledge.catalog.storage.tables import Table, as_parameter

BLOCK_BYTES = 1 << 20


def insert_rows(table: Table, rows: Iterable[Sequence[Any]]) -> None:
    """Each has a checked value, or None, for every field in order."""
    fields = table.dataset.fields
    with writing() as cursor:
        with cursor.copy(_copy_into(table)) as copy:
            for row in rows:
                copy.write_row([as_parameter(*pair) for pair in zip(fields, row, strict=True)])
        cursor.execute(SQL("ANALYZE {}").format(table.name))


def copy_rows(table: Table, lines: bytes) -> None:
    """The same, from COPY's text format."""
    done, total = 0, lines.count(b"\n")
    with writing() as cursor:
        with cursor.copy(_copy_into(table)) as copy:
            for start in range(0, len(lines), BLOCK_BYTES):
                copy.write(block := lines[start : start + BLOCK_BYTES])
                done += block.count(b"\n")
                progress.report(progress.Stage("Saving rows", done, total))
        cursor.execute(SQL("ANALYZE {}").format(table.name))


def delete_rows(table: Table) -> int:
    """Unlike TRUNCATE, this lets queries go on reading the old rows until it commits."""
    with writing() as cursor:
        return cursor.execute(SQL("DELETE FROM {}").format(table.name)).rowcount


def count_rows(table: Table) -> int:
    with writing() as cursor:
        return cursor.execute(SQL("SELECT count(*) FROM {}").format(table.name)).fetchall()[0][0]


def row_counts(source: SourceSpec) -> dict[str, int | None]:
    """None for an outside table."""
    return {
        dataset.name: None if dataset.is_outside else count_rows(Table(source, dataset))
        for dataset in source.catalog.datasets
    }


def keys_taken(table: Table, keys: Iterable[str]) -> list[str]:
    find = SQL("SELECT DISTINCT {0} FROM {1} t JOIN unnest(%b::text[]) g(key) ON {0} = g.key")
    with writing() as cursor:
        found = cursor.execute(find.format(table.key("t"), table.name), [list(keys)], prepare=False)
        return [key for (key,) in found]


def _copy_into(table: Table) -> Composed:
    columns = SQL(", ").join(Identifier(field.name) for field in table.dataset.fields)
    return SQL("COPY {} ({}) FROM STDIN").format(table.name, columns)
