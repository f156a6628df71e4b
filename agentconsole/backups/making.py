"""Writes a backup, while the product goes on working."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import psycopg
from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

from agentconsole.backups.archive import DATABASE, FILES, FORMAT, MANIFEST, Manifest, SavedNamespace
from agentconsole.backups.dumps import DumpFailed, Programs, major_version
from agentconsole.backups.progress import counting, stage
from agentconsole.operating.admission import require_fit
from agentconsole.operating.database import Database, connect, has_table
from agentconsole.operating.key_files import sync_folder
from agentconsole.operating.schema import applied_migrations
from agentconsole.up.errors import CannotStart
from core.files import hold_files
from core.vault.keys import key_id
from knowledge.state.installing import keeper_parameters, product_parameters, state_database
from knowledge.state.keeper import schema_of
from knowledge.state.models import Namespace


def dated_name(prefix: str) -> str:
    return f"{prefix}-{timezone.now():%Y%m%d-%H%M%S}.zip"


def back_up(file: Path) -> Manifest:
    """The file appears whole or not at all, and only its owner can read it."""
    if file.exists():
        raise CannotStart(f"{file} exists already. Give another name, or a folder that exists.")
    if not file.parent.is_dir():
        raise CannotStart(f"There is no folder {file.parent}.")
    with TemporaryDirectory(prefix=".unfinished-backup-", dir=file.parent) as folder:
        draft = Path(folder) / "backup.zip"
        draft.touch(0o600)
        with draft.open("wb") as output:
            with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                manifest = _fill(archive, Path(folder) / "dump")
            output.flush()
            os.fsync(output)
        draft.rename(file)
    sync_folder(file.parent)
    return manifest


def _fill(archive: ZipFile, scratch: Path) -> Manifest:
    with connect() as database, database.transaction():
        if not (migrations := applied_migrations(database)):
            raise CannotStart("The database is empty. Check AGENTCONSOLE_HOME and DATABASE_URL.")
        require_fit(database)
        programs = Programs.for_server(database)
        database.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        # A file is stored before its row and never changes, so the dump's are all there after it.
        hold_files(database)
        manifest = Manifest(
            format=FORMAT,
            created_at=timezone.now(),
            postgres=major_version(database),
            master_key_id=key_id(settings.MASTER_KEY) if settings.MASTER_KEY else None,
            migrations=sorted(migrations),
            namespaces=[],
            files=0,
            left_out=[],
        )
        with stage("Saving the database"):
            programs.dump(product_parameters(), scratch)
            archive.write(scratch, DATABASE, ZIP_STORED)
        namespaces = _namespaces_in_use(database).items()
        for schema, saved in counting(namespaces, "Saving state", "namespace"):
            try:
                programs.dump(keeper_parameters(), scratch, f'--schema="{schema}"')
            except DumpFailed as error:  # what one agent made must not cost everyone the backup
                manifest.left_out.append(f"The namespace {saved.name} is left out: {error}")
            else:
                archive.write(scratch, saved.member, ZIP_STORED)
                manifest.namespaces.append(saved)
        names = counting(list(_stored_files("")), "Saving files", "file")
        manifest.files = sum(_add_file(archive, name) for name in names)
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
    return manifest


def _namespaces_in_use(database: Database) -> dict[str, SavedNamespace]:
    """By schema. In SQL, because before an upgrade the tables are older than the models."""
    exists = database.execute("SELECT 1 FROM pg_database WHERE datname = %s", [state_database()])
    if not (exists.fetchone() and has_table(database, "state_namespace")):
        return {}
    with psycopg.connect(**keeper_parameters()) as state:
        schemas = {name for (name,) in state.execute("SELECT nspname FROM pg_namespace")}
    return {
        schema: SavedNamespace(name=name, key=key)
        for name, key in database.execute("SELECT name, key FROM state_namespace ORDER BY name")
        if (schema := schema_of(Namespace(name=name, key=key))) in schemas
    }


def _stored_files(folder: str) -> Iterator[str]:
    try:
        folders, names = default_storage.listdir(folder)
    except FileNotFoundError:  # nothing has been stored yet
        return
    yield from (folder + name for name in names)
    for inner in folders:
        yield from _stored_files(f"{folder}{inner}/")


def _add_file(archive: ZipFile, name: str) -> bool:
    try:
        stored = default_storage.open(name)
    except FileNotFoundError:  # an upload is replacing what a crash left, which no row names
        return False
    with stored, archive.open(FILES + name, "w", force_zip64=True) as member:
        shutil.copyfileobj(stored, member)
    return True
