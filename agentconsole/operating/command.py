from typing import Any

import psycopg
from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import BaseCommand, CommandError

from agentconsole.up.errors import CannotStart


class OperatingCommand(BaseCommand):
    """What the person at the terminal must put right is a message, never a traceback."""

    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except (CannotStart, ImproperlyConfigured, OSError, psycopg.Error) as error:
            raise CommandError(error) from error
