"""A copy of every table and file, to tell what a request changed, and to undo it."""

import shutil
from tempfile import TemporaryDirectory
from zlib import crc32

from django.conf import settings
from django.db import connection

from core.tracing.models import HEALTH_FIELDS
from tests.support.emptying import KEPT

# A backend's health is not compared, since a thread writes it whenever it has sent some spans.
COLUMNS = """
    SELECT attrelid::regclass::text, string_agg(quote_ident(attname), ', '),
        string_agg(quote_ident(attname), ', ')
            FILTER (WHERE relname <> 'tracing_backend' OR attname <> ALL(%s))
    FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
    WHERE relkind = 'r' AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
        AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')
    GROUP BY attrelid
"""
DIGEST = "SELECT '{}', sum(hashtextextended(ROW({})::text, 0)) FROM {}"


def _run(sql, *values):
    with connection.cursor() as cursor:
        cursor.execute(sql, values or None)
        return cursor.fetchall() if cursor.description else None


def _copy_of(table):
    return f"snapshot.t{crc32(table.encode())}"


class Snapshot:
    def __init__(self):
        self._files = TemporaryDirectory()
        shutil.copytree(settings.MEDIA_ROOT, self._files.name, dirs_exist_ok=True)
        found = _run(COLUMNS, HEALTH_FIELDS)
        self._columns = {table: names for table, names, _ in found if table not in KEPT}
        self._digesting = " UNION ALL ".join(
            DIGEST.format(table, compared, table)
            for table, _, compared in found
            if table not in KEPT
        )
        copies = (f"CREATE TABLE {_copy_of(table)} AS TABLE {table};" for table in self._columns)
        _run(f"CREATE SCHEMA snapshot; {''.join(copies)}")
        self._digests, self._seen = self._digest(), self._transactions()

    def undo(self):
        """Puts every table back, and names those that had changed."""
        if self._transactions() == self._seen:
            return set()
        changed = {table for table, _ in self._digest() - self._digests}
        refills = (
            f"DELETE FROM {table}; INSERT INTO {table} ({self._columns[table]})"
            " OVERRIDING SYSTEM VALUE"
            f" SELECT {self._columns[table]} FROM {_copy_of(table)};"
            for table in changed
        )
        _run(f"SET LOCAL session_replication_role = replica; {''.join(refills)}")
        if changed:
            shutil.copytree(self._files.name, settings.MEDIA_ROOT, dirs_exist_ok=True)
        self._seen = self._transactions()
        return changed

    def discard(self):
        _run("DROP SCHEMA snapshot CASCADE")
        self._files.cleanup()

    def _digest(self):
        return set(_run(self._digesting))

    def _transactions(self):
        """It stays the same for as long as nothing at all is written."""
        return _run("SELECT pg_current_snapshot()::text")
