from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from agentconsole.home import Home
from agentconsole.operating.command import OperatingCommand
from agentconsole.operating.database import connect
from agentconsole.operating.embedded import alone_in, require_installation
from agentconsole.operating.key_files import read_key
from agentconsole.operating.rotation import rotate


class Command(OperatingCommand):
    help = "Replace the master key, with the product stopped. If it is interrupted, run it again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--new-key-file",
            type=Path,
            metavar="FILE",
            help="64 hexadecimal digits; needed if the master key comes from the environment",
        )

    def handle(self, *args: Any, new_key_file: Path | None, **options: Any) -> None:
        home = Home.from_environment()
        given = read_key(new_key_file) if new_key_file else None
        require_installation(home)
        with alone_in(home), connect() as database:
            self.stdout.write("\n".join(rotate(home, database, given)))
