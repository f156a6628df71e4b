"""Reads a backup into an empty installation.

The database comes last, in one transaction, so a restore that is cut short can be run again.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from django.core.files import File
from django.core.files.storage import default_storage
from psycopg.sql import Identifier

from agentconsole.backups.archive import DATABASE, FILES, Manifest, SavedNamespace, file_members
from agentconsole.backups.dumps import DumpFailed, Programs, major_version
from agentconsole.backups.progress import counting, stage
from agentconsole.operating.database import Database
from agentconsole.operating.rights import require_rights
from agentconsole.up.errors import CannotStart
from knowledge.state import keeper
from knowledge.state.installing import install, keeper_parameters, product_parameters
from knowledge.state.models import Namespace


def require_room_for(manifest: Manifest, database: Database) -> None:
    if database.execute("SELECT 1 FROM pg_tables WHERE schemaname = 'public'").fetchone():
        raise CannotStart(
            "This database is in use, and a restore replaces nothing. Set AGENTCONSOLE_HOME to a "
            "new folder, and DATABASE_URL, if you use it, to an empty database."
        )
    if major_version(database) < manifest.postgres:
        raise CannotStart(f"This backup needs PostgreSQL {manifest.postgres} or later.")
    require_rights(database)
    if manifest.namespaces and not (state := install()).is_on:
        raise CannotStart(f"The backup holds agent state. {state.reason}\n{state.remedy}")


def restore(archive: ZipFile, manifest: Manifest, database: Database, folder: Path) -> list[str]:
    """Dumps are unpacked in `folder`. Returns why each thing that is missing is."""
    programs, missing = Programs.for_server(database), list(manifest.left_out)
    for member in counting(list(file_members(archive)), "Restoring files", "file"):
        _restore_file(archive, member)
    with TemporaryDirectory(dir=folder) as unpacked:
        scratch = Path(unpacked) / "dump"
        for saved in counting(manifest.namespaces, "Restoring state", "namespace"):
            try:
                _restore_namespace(programs, saved, _unpack(archive, saved.member, scratch))
            except DumpFailed as error:
                missing.append(
                    f"The namespace {saved.name} is empty. Its tables are in {saved.member}, "
                    f"and did not load: {error}"
                )
        with stage("Restoring the database"):
            dump, contents = _unpack(archive, DATABASE, scratch), Path(unpacked) / "contents"
            contents.write_bytes(programs.contents_to_load(dump))
            programs.load(product_parameters(), dump, "public", f"--use-list={contents}")
            database.execute("ANALYZE")
    return missing


def _restore_file(archive: ZipFile, member: str) -> None:
    name, size = member.removeprefix(FILES), archive.getinfo(member).file_size
    if default_storage.exists(name):
        if default_storage.size(name) == size:  # its name is its checksum
            return
        default_storage.delete(name)
    with archive.open(member) as content:
        file = File(content)
        file.size = size
        default_storage.save(name, file)


def _restore_namespace(programs: Programs, saved: SavedNamespace, dump: Path) -> None:
    """As its own login: loading runs functions that a model wrote, in checks and indexes."""
    namespace = Namespace(name=saved.name, key=saved.key)
    keeper.provide(namespace, afresh=True)
    login = {"user": keeper.login_of(namespace), "password": keeper.password_of(namespace)}
    schema = keeper.schema_of(namespace)
    search_path = f"{Identifier(schema).as_string()}, agentconsole"
    programs.load(keeper_parameters() | login, dump, search_path, f"--schema={schema}")


def _unpack(archive: ZipFile, member: str, file: Path) -> Path:
    with archive.open(member) as packed, file.open("wb") as output:
        shutil.copyfileobj(packed, output)
    return file
