"""Runs in the readers' child process, so it imports nothing of Django's."""

from knowledge.readers.source import Source
from knowledge.readers.tables import Table, read_tables


def tables_within(source: Source, max_rows: int, max_chars: int) -> list[Table] | None:
    """None if they hold more, which a small workbook may."""
    tables = read_tables(source, as_shown=True)
    rows = [row for table in tables for row in table.rows]
    is_small = len(rows) <= max_rows and sum(len(c) + 1 for row in rows for c in row) <= max_chars
    return tables if is_small else None
