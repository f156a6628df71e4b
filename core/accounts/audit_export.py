"""The audit log as a CSV file."""

from collections.abc import Iterator
from typing import Any

from core.accounts.caller import Caller
from core.accounts.services import record_read
from core.downloads import CSV, Streamed, saved_as
from core.spreadsheets import BYTE_ORDER_MARK, csv_lines

COLUMNS = ["id", "created_at", "actor", "action", "kind", "subject_id", "subject", "changes"]
BATCH = 1000


def export_entries(caller: Caller, entries: Any, query: str) -> Streamed:
    """Newest first. The export is itself recorded, with the `query` that chose the entries."""
    caller.require_admin("export the audit log")
    record_read(caller, kind="audit log", subject_id="", subject=query[:500] or "everything")
    headers = saved_as("audit-log.csv", CSV)
    return Streamed(_lines(entries.order_by("-id").values_list(*COLUMNS)), headers=headers)


def _lines(entries: Any) -> Iterator[str]:
    yield BYTE_ORDER_MARK + csv_lines([COLUMNS])
    rest = entries
    while batch := list(rest[:BATCH]):
        yield csv_lines([id, when.isoformat(), *others] for id, when, *others in batch)
        rest = entries.filter(id__lt=batch[-1][0])
