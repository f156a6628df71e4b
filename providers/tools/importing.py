"""Servers from the `mcpServers` JSON of desktop clients and editors, as people paste it."""

import re
import shlex
from dataclasses import dataclass, field
from typing import Any

from django.utils.text import slugify
from pydantic import AliasChoices, BaseModel, Field

from core.accounts.caller import Caller
from core.errors import AppError, Invalid, TooLarge
from core.parsing import parse_as, parse_json
from core.writes import configuring
from providers.tools.credentials.services import set_authentication
from providers.tools.models import Server, Transport
from providers.tools.services import save_server, set_environment

MAX_CHARS = 1_000_000
MAX_SERVERS = 100
TRANSPORTS = {"streamablehttp": Transport.HTTP, **{each.value: each for each in Transport}}

_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_COMMENTS = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)|```\w*", re.DOTALL)
_TRAILING_COMMAS = re.compile(rf"{_STRING}|,(?=\s*+(?:[}}\]]|\Z))", re.DOTALL)
_PLACEHOLDER = re.compile(r"\$\{[\w:.-]{1,100}\}|<[A-Za-z][\w -]{0,100}>")


class _Entry(BaseModel, extra="allow", coerce_numbers_to_str=True):
    url: str = Field("", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    type: str = Field("", validation_alias=AliasChoices("type", "transport", "transportType"))
    headers: dict[str, str] | None = None
    command: str = ""
    args: list[str] | None = None
    env: dict[str, str] | None = None
    disabled: bool = False
    enabled: bool = True


@dataclass(slots=True)
class Imported:
    servers: list[Server] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def import_servers(caller: Caller, text: str) -> Imported:
    """All or nothing. It replaces no server, and connects to none."""
    caller.require_admin("import servers")
    entries, imported = _entries_in(text), Imported()
    with configuring(caller):
        for name, keys in entries.items():
            try:
                _add(caller, name, parse_as(_Entry, keys), imported)
            except AppError as error:
                message = f"“{name[:100]}”: {error.message} Nothing was imported."
                raise type(error)(message, code=error.code) from None
    return imported


def _entries_in(text: str) -> dict[str, Any]:
    if len(text) > MAX_CHARS:
        raise TooLarge(f"The JSON may be at most {MAX_CHARS:,} characters long.")
    # Line breaks stay, so that an error names the line that the person sees.
    text = _COMMENTS.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    text = _TRAILING_COMMAS.sub(r"\1", text).removeprefix("\ufeff")
    found = parse_json(f"{{{text}}}" if text.lstrip().startswith('"') else text)
    for key in ("mcp", "mcpServers", "servers"):
        if isinstance(found, dict) and not _is_entry(inner := found.get(key, found)):
            found = inner
    if _is_entry(found):
        raise Invalid('The server needs a name, as in {"mcpServers": {"NAME": {…}}}.')
    if not (found and isinstance(found, dict) and any(map(_is_entry, found.values()))):
        raise Invalid("There is no server here: each needs a “url” or a “command”.")
    if len(found) > MAX_SERVERS:
        raise TooLarge(f"At most {MAX_SERVERS} servers can be imported at once.")
    return found


def _is_entry(value: Any) -> bool:
    keys = ("url", "serverUrl", "httpUrl", "command")
    return isinstance(value, dict) and any(isinstance(value.get(key), str) for key in keys)


def _add(caller: Caller, name: str, entry: _Entry, imported: Imported) -> None:
    headers, env = entry.headers or {}, entry.env or {}
    for value in (entry.url, *headers.values(), *env.values()):
        if placeholder := _PLACEHOLDER.search(value):
            raise Invalid(f"Put the real value in place of {placeholder[0]}.")
    server = Server(
        name=name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _legal(name),
        transport=_transport_of(entry),
        url=entry.url.strip(),
        command=shlex.join([entry.command, *entry.args]) if entry.args else entry.command,
        enabled=entry.enabled and not entry.disabled,
    )
    save_server(caller, server)
    if env:
        set_environment(caller, server, env)
    if headers:
        set_authentication(caller, server, _authentication(headers))
    imported.servers.append(server)
    if server.name != name:
        imported.warnings.append(f"“{name}” is named {server} here.")
    if entry.model_extra:
        imported.warnings.append(f"{server}: ignored {', '.join(entry.model_extra)}.")


def _legal(name: str) -> str:
    return slugify(re.sub(r"[./]", " ", name))


def _transport_of(entry: _Entry) -> str:
    if entry.type:
        if transport := TRANSPORTS.get(re.sub("[-_ ]", "", entry.type.lower())):
            return transport
        raise Invalid("This is http, sse or stdio.", field="type")
    if entry.command:
        return Transport.STDIO
    is_sse = entry.url.partition("?")[0].rstrip("/").endswith("/sse")
    return Transport.SSE if is_sse else Transport.HTTP


def _authentication(headers: dict[str, str]) -> dict[str, Any]:
    """A Bearer header becomes the server's token, where its page shows that it has one."""
    for name, value in headers.items():
        scheme, _, token = value.strip().partition(" ")
        if (name.lower(), scheme.lower()) == ("authorization", "bearer"):
            return {"token": token, "headers": {k: v for k, v in headers.items() if k != name}}
    return {"headers": headers}
