from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from agentconsole.backups.archive import Manifest, opened
from agentconsole.backups.restoring import require_room_for, restore
from agentconsole.home import Home
from agentconsole.operating.command import OperatingCommand
from agentconsole.operating.database import connect
from agentconsole.operating.embedded import alone_in
from agentconsole.operating.key_files import read_key, write_key
from core.vault.keys import generate_master_key, key_id


class Command(OperatingCommand):
    help = "Read a backup into an empty home."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="what `agentconsole backup` wrote")
        key = parser.add_mutually_exclusive_group()
        key.add_argument(
            "--master-key-file",
            type=Path,
            metavar="FILE",
            help="the key that the backup was made under; it is copied into the home",
        )
        key.add_argument(
            "--new-master-key",
            action="store_true",
            help="if that key is lost, go on without it; stored secrets must be entered again",
        )

    def handle(
        self,
        *args: Any,
        file: Path,
        master_key_file: Path | None,
        new_master_key: bool,
        **options: Any,
    ) -> None:
        home = Home.from_environment()
        with opened(file) as (archive, manifest):
            if new_master_key:
                key = settings.MASTER_KEY or bytes.fromhex(generate_master_key())
            else:
                key = _key_of(manifest, master_key_file)
            with alone_in(home), connect() as database:
                require_room_for(manifest, database)
                if settings.MASTER_KEY is None:
                    write_key(home.master_key_file, key)
                    settings.MASTER_KEY = key  # the state logins' passwords come from it
                missing = restore(archive, manifest, database, home.run_folder)
        self.stdout.write(
            f"Restored the backup of {manifest.created_at:%Y-%m-%d %H:%M} UTC into {home.path}. "
            "Start it with bin/up."
        )
        if key_id(key) != manifest.master_key_id:
            self.stdout.write("If the master key is not the backup's, enter each secret again.")
        if missing:
            raise CommandError("\n".join(missing))


def _key_of(manifest: Manifest, file: Path | None) -> bytes:
    key: bytes | None = read_key(file) if file else settings.MASTER_KEY
    if key is None:
        raise CommandError(
            "A backup does not hold its master key. Give that with --master-key-file. "
            "If it is lost, use --new-master-key, and enter provider keys and other secrets again."
        )
    if manifest.master_key_id not in (None, key_id(key)):
        raise CommandError(
            f"The backup needs the master key with the id {manifest.master_key_id}, and this one "
            f"has {key_id(key)}. If the right one is lost, use --new-master-key."
        )
    if settings.MASTER_KEY not in (None, key):
        raise CommandError(
            "Another master key is in the home, or in AGENTCONSOLE_MASTER_KEY. Use an empty home."
        )
    return key
