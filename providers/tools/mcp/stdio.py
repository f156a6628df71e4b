"""A server that is a command: started for one run, in an empty folder and a clean environment."""

import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mcp.client.stdio import StdioServerParameters, stdio_client

from core.errors import Invalid
from providers.tools.binding import ServerBinding
from providers.tools.commands import listed_command
from providers.tools.mounts import ServerUnavailable

KEEPER = Path(__file__).with_name("keeper.py")


@asynccontextmanager
async def started(binding: ServerBinding) -> AsyncIterator[Any]:
    """The list is consulted at each start, whatever the database says."""
    try:
        command = listed_command(binding.command)
    except Invalid:
        raise ServerUnavailable(
            binding.name,
            "The operator has not listed its command."
            " That takes the setting AGENTCONSOLE_STDIO_COMMANDS.",
        ) from None
    # To these the SDK adds only HOME, LOGNAME, PATH, SHELL, TERM and USER.
    environment = {"LANG": "C.UTF-8", **command.environment(binding.environment)}
    name, *arguments = command.words
    if not (program := shutil.which(name, path=environment.get("PATH"))):
        raise ServerUnavailable(
            binding.name, "Its program is not installed. The operator can install it."
        )
    with TemporaryDirectory(prefix="agentconsole-", ignore_cleanup_errors=True) as folder:
        parameters = StdioServerParameters(
            command=sys.executable,
            args=["-I", "-S", str(KEEPER), program, *arguments],
            env=environment,
            cwd=folder,
        )
        # Celery replaces sys.stderr with something that is no file.
        async with stdio_client(parameters, sys.__stderr__ or sys.stderr) as streams:
            yield streams
