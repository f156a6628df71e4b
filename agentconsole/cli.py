"""The `agentconsole` command, which is also manage.py."""

import os
import sys


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentconsole.settings")
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    try:
        execute_from_command_line(sys.argv)
    except ImproperlyConfigured as error:
        print(error, file=sys.stderr)
        # For `agent`, 1 means drift or a conflict.
        sys.exit(2 if sys.argv[1:2] == ["agent"] else 1)
