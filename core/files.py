"""Keeps stored files in place while a backup copies them."""

from typing import Any

import psycopg
from django.db import connection

_LOCK = "hashtext('agentconsole.files')"


def may_delete_files() -> bool:
    """Ask in the transaction that deletes. If not, leave the file to the next sweep."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_try_advisory_xact_lock_shared({_LOCK})")
        return bool(cursor.fetchone()[0])


def hold_files(database: psycopg.Connection[Any]) -> None:
    """Until its transaction ends. It waits for deletions under way, and for another holder."""
    database.execute(f"SELECT pg_advisory_xact_lock({_LOCK})")
