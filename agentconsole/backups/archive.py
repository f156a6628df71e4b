"""The backup file. Every later release must open it, so a change of meaning is a new FORMAT."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import BaseModel

from agentconsole.operating.schema import unknown
from agentconsole.up.errors import CannotStart

FORMAT = 1
MANIFEST = "manifest.json"
DATABASE = "database.dump"
FILES = "files/"
MAX_MANIFEST_BYTES = 4 << 20

_TOO_NEW = "{file} was made by a later release of agentconsole. Upgrade, and restore it again."


class SavedNamespace(BaseModel):
    name: str
    key: str

    @property
    def member(self) -> str:
        return f"state/{self.name}.dump"


class Manifest(BaseModel):
    format: int
    created_at: datetime
    postgres: int  # the server's major version
    master_key_id: str | None
    migrations: list[str]
    namespaces: list[SavedNamespace]
    files: int
    left_out: list[str]  # why each thing that should be here is not


@contextmanager
def opened(file: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Reads all of it first, so that a damaged one is refused before anything is changed."""
    try:
        with ZipFile(file) as archive:
            manifest = _checked(archive, file)
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error) as error:
        raise CannotStart(f"{file} is damaged, or is not a backup: {error}") from error
    with ZipFile(file) as archive:
        yield archive, manifest


def file_members(archive: ZipFile) -> list[str]:
    return [name for name in archive.namelist() if name.startswith(FILES) and name[-1] != "/"]


def _manifest_in(archive: ZipFile) -> Any:
    # Python unpacks the other kinds all at once, however much they hold.
    if any(each.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for each in archive.infolist()):
        raise ValueError("it must use ordinary (deflate) compression.")
    with archive.open(MANIFEST) as member:
        source = member.read(MAX_MANIFEST_BYTES + 1)
    if len(source) > MAX_MANIFEST_BYTES:
        raise ValueError(f"its manifest is over {MAX_MANIFEST_BYTES >> 20} MiB.")
    try:
        return json.loads(source)
    except RecursionError:
        raise ValueError("its manifest is nested too deeply.") from None


def _checked(archive: ZipFile, file: Path) -> Manifest:
    written = _manifest_in(archive)
    if written["format"] > FORMAT:
        raise CannotStart(_TOO_NEW.format(file=file))
    manifest = Manifest.model_validate(written)
    if unknown(set(manifest.migrations)):
        raise CannotStart(_TOO_NEW.format(file=file))
    for member in (DATABASE, *(each.member for each in manifest.namespaces)):
        archive.getinfo(member)
    files = file_members(archive)
    if len(files) != manifest.files:
        raise ValueError(f"it should hold {manifest.files} files, and holds {len(files)}.")
    if any({"", ".."} & set(name.split("/")) for name in files):
        raise ValueError("a file's name leads out of the storage.")
    if damaged := archive.testzip():
        raise ValueError(f"{damaged} does not match its checksum.")
    return manifest
