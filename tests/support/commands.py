import io
from contextlib import redirect_stderr, redirect_stdout

from django.core.management import load_command_class


def command(name, *words, exits=0):
    """What `agentconsole NAME WORDS` prints, run in this process on the tests' own home."""
    code = 0
    with redirect_stdout(output := io.StringIO()), redirect_stderr(output):
        try:
            load_command_class("agentconsole", name).run_from_argv(["agentconsole", name, *words])
        except SystemExit as stop:
            code = stop.code
    assert code == exits, output.getvalue()
    return output.getvalue()
