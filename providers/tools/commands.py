"""The commands that the operator lets stdio servers run. Settings read this before Django loads."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import takewhile

from django.conf import settings

from core.errors import Invalid

SETTING = "AGENTCONSOLE_STDIO_COMMANDS"
_ASSIGNMENT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*=")


@dataclass(frozen=True, slots=True)
class Command:
    words: tuple[str, ...]
    # One with no value is an admin's to give. No other is, since the likes of NODE_OPTIONS and
    # LD_PRELOAD would run whatever they name.
    variables: Mapping[str, str] = field(repr=False)

    def __str__(self) -> str:
        return shlex.join(self.words)

    @property
    def open_variables(self) -> list[str]:
        return [name for name, value in self.variables.items() if not value]

    def environment(self, given: Mapping[str, str]) -> dict[str, str]:
        values = {name: fixed or given.get(name, "") for name, fixed in self.variables.items()}
        return {name: value for name, value in values.items() if value}


def parse_commands(text: str) -> list[Command]:
    """One on each line, quoted as for a shell, after any NAME=value. Raises ValueError."""
    commands = []
    for line in map(str.strip, text.splitlines()):
        if not line or line.startswith("#"):
            continue
        words = shlex.split(line)
        assigned = [word.partition("=") for word in takewhile(_ASSIGNMENT.match, words)]
        if len(assigned) == len(words):
            raise ValueError("A line has variables and no command")
        variables = {name: value for name, _, value in assigned}
        commands.append(Command(tuple(words[len(assigned) :]), variables))
    return commands


def listed_command(line: str) -> Command:
    """The whole line must match: to allow `npx` alone would be to allow anything."""
    try:
        words = tuple(shlex.split(line))
    except ValueError as error:
        raise Invalid(f"{error}.", field="command") from None
    for command in settings.STDIO_COMMANDS:
        if command.words == words:
            return command
    message = f"This is not one of the commands that the operator has listed in {SETTING}."
    raise Invalid(message, field="command")


def require_open(command: Command, names: Iterable[str]) -> None:
    for name in names:
        if name not in command.open_variables:
            message = f"To allow {name}, the operator puts {name}= before the command in {SETTING}."
            raise Invalid(message, field="env")
