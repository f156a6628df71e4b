"""What an operator may tune in runs, documents and tools."""

import codecs
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

from agentconsole.grace import grace_seconds
from agentconsole.home import cache_folder
from agentconsole.settings.environment import env
from knowledge.readers.source import DEFAULT_ENCODINGS
from providers.tools.commands import parse_commands

try:
    STOP_SECONDS = grace_seconds()
except ValueError as _error:
    raise ImproperlyConfigured(str(_error)) from None

APPROVAL_SECONDS = env.int("AGENTCONSOLE_APPROVAL_SECONDS", 3 * 24 * 3600)
WORKFLOW_RUN_DAYS = env.int("AGENTCONSOLE_WORKFLOW_RUN_DAYS", 90)
STATE_MAX_BYTES = env.int("AGENTCONSOLE_STATE_MAX_MB", 100) << 20
REFLECT_AFTER_SECONDS = env.int("AGENTCONSOLE_REFLECT_AFTER_SECONDS", 600)

MODEL_CACHE = Path(env.str("AGENTCONSOLE_MODEL_CACHE", "") or cache_folder() / "models")

try:
    _encodings = env.list("AGENTCONSOLE_TEXT_ENCODINGS", default=[]) or DEFAULT_ENCODINGS
    TEXT_ENCODINGS = [codecs.lookup(name.strip()).name for name in _encodings]
except LookupError as _error:
    raise ImproperlyConfigured(f"AGENTCONSOLE_TEXT_ENCODINGS names an {_error}.") from _error

try:
    STDIO_COMMANDS = parse_commands(env.str("AGENTCONSOLE_STDIO_COMMANDS", ""))
except ValueError as _error:
    raise ImproperlyConfigured(f"AGENTCONSOLE_STDIO_COMMANDS is malformed: {_error}.") from _error
