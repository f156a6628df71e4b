"""Master keys on disk."""

import os
import tempfile
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

from agentconsole.up.errors import CannotStart
from core.vault.keys import parse_master_key


def read_key(file: Path) -> bytes:
    try:
        return parse_master_key(file.read_text(errors="replace"))
    except ImproperlyConfigured:
        raise CannotStart(
            f"{file} does not hold a master key: 64 hexadecimal digits, "
            "as `openssl rand -hex 32` prints."
        ) from None


def write_key(file: Path, key: bytes) -> None:
    """Whole or not at all, readable by its owner alone, and never over another key."""
    with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft:
        print(key.hex(), file=draft, flush=True)
        os.fsync(draft)
        file.hardlink_to(draft.name)
    sync_folder(file.parent)


def sync_folder(folder: Path) -> None:
    """Makes a new name in it outlast a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
