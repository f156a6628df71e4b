"""Reads CSV, TSV and workbooks as a header and rows of text."""

from knowledge.readers.containers import suffix_by_content
from knowledge.readers.source import Source, blaming_the_file
from knowledge.readers.tables import delimited, workbook
from knowledge.readers.tables.table import Table, find_table

__all__ = ["Table", "read_tables"]

_WORKBOOKS = ("xlsx", "xlsm", "xltx", "xlsb", "xls", "ods")


def read_tables(source: Source, *, as_shown: bool = False) -> list[Table]:
    """One table for each sheet that holds anything. Raises Unreadable.

    A workbook's values are exact, unless `as_shown` applies their number formats, which round.
    It runs in the calling process, so pass it to `run_isolated` for a file from outside.
    """
    with blaming_the_file("spreadsheet"):
        suffix = suffix_by_content(source.data) or source.suffix
        if suffix not in _WORKBOOKS:
            return [table] if (table := find_table("", delimited.rows(source))) else []
        sheets = workbook.sheets(source, as_shown)
        return [table for name, rows in sheets if (table := find_table(name, rows))]
