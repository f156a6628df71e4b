from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from agentconsole.backups.making import back_up, dated_name
from agentconsole.home import Home
from agentconsole.operating.command import OperatingCommand
from agentconsole.operating.embedded import reaching


class Command(OperatingCommand):
    help = "Write the database, agent state and files to one file. The master key is kept apart."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "file",
            nargs="?",
            help="a new file, or a folder to make one in; default: backups/ in the home",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        home, given = Home.from_environment(), options["file"]
        file = Path(given or home.backups_folder)
        with reaching(home):
            if not given:
                file.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A missing folder is refused, not made: it may be a disk that is not mounted.
            if file.is_dir() or str(given).endswith("/"):
                file /= dated_name("agentconsole")
            manifest = back_up(file)
        self.stdout.write(
            f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).\n"
            f"State namespaces: {len(manifest.namespaces)}. Files: {manifest.files}.\n"
            "The master key is not in it, and its secrets open with no other. "
            "Keep a copy of the key, apart from your backups."
        )
        if manifest.master_key_id:
            self.stdout.write(f"The key's id is {manifest.master_key_id}.")
        if manifest.left_out:
            raise CommandError("\n".join(manifest.left_out))
