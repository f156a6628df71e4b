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
        # For these, 1 means that it ran and the answer is no.
        sys.exit({"agent": 2, "eval": 3, "workflow": 2}.get("".join(sys.argv[1:2]), 1))
    finally:
        from core.monitoring.totals import share  # redis must load after core.tracing.apps

        share()  # a command may have run turns itself
