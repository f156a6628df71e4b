from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from agentconsole.sample.loading import DESK, load_sample
from core.accounts.management.people import active_user
from core.errors import AppError


class Command(BaseCommand):
    help = "Installs a fictional parts desk to try things on."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        load = actions.add_parser("load", help="add whatever is missing of it")
        load.add_argument(
            "--model", metavar="PROVIDER:API_NAME", help="default: the default agent's, or any"
        )
        load.add_argument(
            "--as", dest="username", metavar="USER", default="admin", help="default: %(default)s"
        )

    def handle(self, *args: Any, username: str, model: str | None, **options: Any) -> None:
        try:
            added = load_sample(active_user(username).caller, model)
        except AppError as error:
            raise CommandError(error.reason) from error
        except OperationalError as error:
            raise CommandError("The database did not answer. Is agentconsole running?") from error
        for thing in added:
            self.stdout.write(f"Added the {thing}.")
        if added:
            self.stdout.write(f'Try: agentconsole agent chat {DESK} "What does CW-100 cost?"')
        else:
            self.stdout.write("Each of the sample's names is in use, so nothing was changed.")
