"""Replaces the master key, in three steps that are each whole or not at all.

The new key is saved beside the old, one transaction moves the database to it, and it takes the
old one's place. Running it again takes up from whichever was last.
"""

import os
from pathlib import Path

from django.db import transaction

from agentconsole.home import Home
from agentconsole.operating.admission import successor_of
from agentconsole.operating.database import Database
from agentconsole.operating.key_files import read_key, sync_folder, write_key
from agentconsole.operating.schema import applied_migrations, outstanding
from agentconsole.up.errors import CannotStart
from core.vault.keys import generate_master_key, key_id, require_master_key
from core.vault.rotation import reseal_all
from knowledge.state.keeper import forget_passwords

_KEY_VARIABLES = ("AGENTCONSOLE_MASTER_KEY", "AGENTCONSOLE_MASTER_KEY_FILE")


def key_is_in_home() -> bool:
    return not any(name in os.environ for name in _KEY_VARIABLES)


def rotate(home: Home, database: Database, given: bytes | None) -> list[str]:
    """Returns what to tell the person."""
    old = require_master_key()
    if outstanding(applied_migrations(database)):
        raise CannotStart("The database is not up to date. Start bin/up once, and stop it.")
    require_no_other_session(database)
    if given and (given == old or successor_of(database, given)):
        raise CannotStart("That key has been used here before. Make a new one.")
    successor = successor_of(database, old)
    new = _saved_in(home, given, may_make=not successor) if key_is_in_home() else given
    if successor and (new is None or key_id(new) != successor):
        raise CannotStart(
            f"This key has been replaced already, by the one with the id {successor}. "
            "Give that one with --new-key-file."
        )
    if new is None:
        raise CannotStart(
            "The master key comes from the environment, so the new one is yours to keep. "
            "Save what `openssl rand -hex 32` prints, and give the file with --new-key-file."
        )
    said = ["The secrets were sealed under the new key already."] if successor else _move_to(new)
    if key_is_in_home():
        retired = _put_in_place(home, old, new)
        said.append(f"Keep a copy of the new key: {home.master_key_file}")
        said.append(f"Earlier backups need the old one. Move it somewhere safe: {retired}")
    else:
        said.append("Give every process the new key. Keep the old one: earlier backups need it.")
    return [*said, f"The new key's id is {key_id(new)}. Everyone must sign in again."]


def require_no_other_session(database: Database) -> None:
    """A process on another machine would go on sealing under the old key."""
    [(others,)] = database.execute(
        """SELECT count(*) FROM pg_stat_activity
        WHERE datname = current_database() AND usename = current_user
            AND backend_type = 'client backend' AND pid <> pg_backend_pid()"""
    )
    if others:
        raise CannotStart(
            f"The database has other connections ({others}). Stop the web server, the workers "
            "and beat on every machine, and connect past any pooler."
        )


def _saved_in(home: Home, given: bytes | None, *, may_make: bool) -> bytes | None:
    """One that was saved is never discarded, since the database may be under it."""
    file = home.next_key_file
    if not file.exists():
        if not may_make:
            return given
        write_key(file, given or bytes.fromhex(generate_master_key()))
    if (saved := read_key(file)) != (given or saved):
        raise CannotStart(f"A rotation to {file} is unfinished. Run this without --new-key-file.")
    return saved


def _move_to(new: bytes) -> list[str]:
    with transaction.atomic():
        counts = reseal_all(new)
        if counts["unreadable"] and not counts["resealed"]:
            raise CannotStart(
                "This master key opens none of the stored secrets, so nothing was changed. "
                "Put the right key back, or enter the secrets again."
            )
        forget_passwords()
    said = [f"Secrets sealed under the new key: {counts['resealed']}."]
    if counts["unreadable"]:
        said.append(f"Secrets that the old key did not open either: {counts['unreadable']}.")
    return said


def _put_in_place(home: Home, old: bytes, new: bytes) -> Path:
    retired = home.path / f"master.key.retired-{key_id(old)}"
    for file, key in ((retired, old), (home.next_key_file, new)):
        if not file.exists():
            write_key(file, key)
    home.next_key_file.replace(home.master_key_file)
    sync_folder(home.path)
    return retired
