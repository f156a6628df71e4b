"""Room in the home, and the storage for files."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from agentconsole.doctor.findings import Finding
from agentconsole.home import Home
from core.errors import StorageUnavailable

FAILING_BYTES = 10**9
WARNING_BYTES = 5 * 10**9


def check_space(home: Home) -> Iterator[Finding]:
    """Once for each disk. Uploads wait in the temporary folder."""
    used = (Path(tempfile.gettempdir()), home.files_folder, home.postgres_folder, home.path)
    for folder in {each.stat().st_dev: each for each in used if each.exists()}.values():
        free = shutil.disk_usage(folder).free
        seen = f"{free / 1e9:,.1f} GB is free for {folder}."
        if free >= WARNING_BYTES:
            yield Finding("ok", "Disk", seen)
        else:
            mend = "Make room, or enlarge the disk."
            if folder == home.path:
                mend += f" Backups pile up in {home.backups_folder}."
            yield Finding("FAIL" if free < FAILING_BYTES else "warn", "Disk", seen, mend)


def check_storage() -> Finding:
    try:
        name = default_storage.save("doctor", ContentFile(b"probe"))
        try:
            default_storage.open(name).close()
            default_storage.listdir("")
        finally:
            default_storage.delete(name)
    except StorageUnavailable as error:
        mend = "Check the AGENTCONSOLE_S3_ settings, and the keys' rights (docs/guides/scale.md)."
        return Finding("FAIL", "Files", str(error), mend)
    except OSError as error:
        mend = "Run this as the product's user, and let that user write to the storage."
        return Finding("FAIL", "Files", f"A file could not be stored: {error}", mend)
    return Finding("ok", "Files", "The storage takes files.")
