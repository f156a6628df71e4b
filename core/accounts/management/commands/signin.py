from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from core.accounts.management.people import active_user
from core.accounts.services import create_sign_in_link
from core.accounts.signin.two_step import remove_authenticator
from core.errors import AppError


class Command(BaseCommand):
    help = "Prints a link that signs a person in once."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username", metavar="USER")
        parser.add_argument(
            "--url",
            default=settings.PUBLIC_URL or "http://127.0.0.1:8000",
            help="where the console is served (default: %(default)s)",
        )
        parser.add_argument(
            "--remove-authenticator",
            action="store_true",
            help="first turn off their two-step sign-in",
        )

    def handle(self, *args: Any, username: str, url: str, **options: Any) -> str:
        person = active_user(username)
        try:
            if options["remove_authenticator"]:
                remove_authenticator(None, person)
            return url.rstrip("/") + create_sign_in_link(person)
        except AppError as error:
            raise CommandError(error.message) from error
