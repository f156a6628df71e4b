import os
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from core.accounts.management.people import active_user
from core.errors import AppError
from core.parsing import parse_json
from knowledge.management.preview import preview
from knowledge.management.syncing import Sync
from knowledge.management.tree import Tree
from knowledge.services.folders import parse_policy


class Command(BaseCommand):
    help = "Indexes a file or a tree of files, or shows how they would be chunked."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, metavar="FILE_OR_FOLDER")
        parser.add_argument("--scope", help="the folder to put them in, such as /specs")
        parser.add_argument(
            "--as", dest="username", metavar="USER", default="admin", help="default: %(default)s"
        )
        parser.add_argument("--origin", default="", help="with --doctype, picks an extractor")
        parser.add_argument("--doctype", default="", help="such as invoice")
        parser.add_argument("--chunking", metavar="JSON", help='such as {"max_tokens": 120}')
        parser.add_argument(
            "--delete", action="store_true", help="delete the scope's files that the tree lacks"
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="only show the chunks; needs no database"
        )

    def handle(self, *args: Any, path: Path, scope: str | None, **options: Any) -> None:
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises where it may not look)
            raise CommandError(f"There is no file or folder {path}.")
        if options["delete"] and (options["dry_run"] or not path.is_dir()):
            raise CommandError("--delete goes with a folder, and not with --dry-run.")
        tree = Tree.at(path)
        if not (tree.files or tree.problems):
            raise CommandError(f"There are no files in {path}.")
        try:
            chunking = parse_json(options["chunking"] or "{}")
        except AppError:
            raise CommandError('--chunking takes JSON, such as {"max_tokens": 120}.') from None
        try:
            policy = parse_policy(chunking)
            if options["dry_run"]:
                self.stdout.writelines(f"{line}\n" for line in preview(tree, policy))
            elif scope is None:
                raise CommandError("Name a folder with --scope, or add --dry-run.")
            else:
                caller = active_user(options["username"]).caller
                labels = {name: options[name] for name in ("origin", "doctype")}
                sync = Sync(caller, tree, scope, chunking, **labels)
                self.stdout.write(sync.run(delete=options["delete"]))
        except AppError as error:
            raise CommandError(error.message) from error
        except OperationalError as error:
            raise CommandError("The database did not answer. Is agentconsole running?") from error
        for line in (*tree.warnings, *tree.problems):
            self.stderr.write(line)
        if tree.problems:
            raise CommandError(f"{len(tree.problems)} failed.")
