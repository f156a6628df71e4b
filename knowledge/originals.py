"""The files as they were uploaded, stored once per checksum through Django's default storage."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection, transaction

from core.errors import TooLarge
from core.files import may_delete_files
from knowledge.models import Original
from knowledge.readers import MAX_FILE_BYTES


def file_too_large() -> TooLarge:
    return TooLarge(f"A file may be at most {MAX_FILE_BYTES >> 20} MiB. Split it into parts.")


def require_fitting(size_bytes: int) -> None:
    if size_bytes > MAX_FILE_BYTES:
        raise file_too_large()


def checksum_of(file: File[Any]) -> str:
    digest = hashlib.sha256()
    for block in file.chunks():
        digest.update(block)
    return digest.hexdigest()


def keep(file: File[Any], checksum: str) -> Original:
    """Call it in the transaction that points a version at the result."""
    _lock(checksum)
    original = Original.objects.filter(checksum=checksum).first()
    if original and default_storage.exists(str(original.file)):
        return original
    name, size_bytes = f"originals/{checksum[:2]}/{checksum}", file.size
    default_storage.delete(name)  # a crash may have left part of it
    name = default_storage.save(name, file)
    stored = Original(checksum=checksum, file=name, size_bytes=size_bytes)
    stored.save(force_insert=original is None)
    return stored


def drop_after_commit(checksum: str) -> None:
    """If the storage fails, that is logged, and the sweep tries again."""
    transaction.on_commit(lambda: drop_if_unused(checksum), robust=True)


def drop_if_unused(checksum: str) -> None:
    with transaction.atomic():
        if not may_delete_files():
            return
        _lock(checksum)
        for original in Original.objects.filter(checksum=checksum, version=None):
            default_storage.delete(str(original.file))
            original.delete()


@contextmanager
def local_copy(original: Original) -> Iterator[Path]:
    """Readers need a path, which not every storage has."""
    with tempfile.NamedTemporaryFile() as copy:
        with default_storage.open(str(original.file)) as stored:
            shutil.copyfileobj(stored, copy)
        copy.flush()
        yield Path(copy.name)


def _lock(checksum: str) -> None:
    """Keeps an upload from counting on a file that is being dropped."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [checksum])
