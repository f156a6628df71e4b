from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from core.accounts.management.people import active_user
from core.accounts.models import Token
from core.accounts.services import issue_token
from core.errors import AppError


class Command(BaseCommand):
    help = "Prints a new API token for a person, and nothing else."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["create"])
        parser.add_argument("username", metavar="USER")
        parser.add_argument("--name", default="command line", help="what the token is for")

    def handle(self, *args: Any, username: str, name: str, **options: Any) -> str:
        try:
            return issue_token(active_user(username).caller, Token(name=name))
        except AppError as error:
            raise CommandError(error.message) from error
