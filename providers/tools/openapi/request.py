"""A tool's arguments as an HTTP request. Whatever they hold, they stay values."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote

import httpx2

from core.errors import Invalid
from core.outbound import origin_of
from providers.messages import Json
from providers.tools.openapi.arguments import PLACEHOLDER
from providers.tools.openapi.operation import FORM, JSON, MULTIPART, Operation, Place, Slot, is_json
from providers.tools.openapi.styles import as_one, as_pairs, as_text, escaped, listed

Given = list[tuple[Slot, Any]]

ACCEPT = "application/json, */*;q=0.8"

# With a scheme, or as people write it without one: "api.example.com/v1", but not "v1.2".
_HOST = re.compile(r"\A(?:[\w+.-]*:)?//[^/]*|\A[\w-]+(?:(?:\.[\w-]+){2,}|\.[a-z]+|:\d+)[:\d]*")


def base_for(operation: Operation, document_url: httpx2.URL) -> str:
    """Always on the document's own origin: a document cannot send calls anywhere else."""
    return origin_of(document_url) + base_path_for(operation, document_url)


def base_path_for(operation: Operation, document_url: httpx2.URL) -> str:
    """Percent-encoded, as it is sent."""
    origin = origin_of(document_url)
    at_home = (server for server in operation.servers if _is_at(origin, server))
    server = next(at_home, operation.servers[0] if operation.servers else "/")
    path = _HOST.sub("", re.split("[?#]", server)[0]) or "/"
    relative = "/" + path.lstrip("/") if path.startswith("/") else f"./{path}"
    try:
        return document_url.join(_literal(relative)).raw_path.decode()
    except httpx2.InvalidURL:
        raise Invalid("Its document has a base path that is too long, or not valid.") from None


def _is_at(origin: str, server: str) -> bool:
    with suppress(ValueError):
        return origin_of(server) == origin
    return False


def build_request(
    http: httpx2.AsyncClient, base: str, operation: Operation, arguments: Json
) -> httpx2.Request:
    given: dict[Place, Given] = {place: [] for place in Place}
    for name, value in arguments.items():
        if slot := operation.slots.get(name):
            if value is not None or slot.place in (Place.FIELD, Place.BODY):
                given[slot.place].append((slot, value))
        elif operation.takes_other_fields:
            given[Place.FIELD].append((Slot(Place.FIELD, name), value))
        else:
            raise Invalid(f"The tool has no argument “{name}”.")
    root, _, root_query = base.partition("#")[0].partition("?")
    path, _, own_query = operation.path.partition("?")
    path = _filled(path, given[Place.PATH])
    own_query = "&".join(_filled(pair, given[Place.PATH]) for pair in own_query.split("&"))
    query = "&".join(filter(None, [root_query, own_query, _encoded(given[Place.QUERY])]))
    url = f"{root.rstrip('/')}/{path.removeprefix('/')}" + (f"?{query}" if query else "")
    headers = {"Accept": ACCEPT, **dict(_headers(given[Place.HEADER]))}
    body = _body(operation, given[Place.BODY], given[Place.FIELD])
    if "content" in body:
        headers["Content-Type"] = operation.media_type
    try:
        return http.build_request(operation.method, url, headers=headers, **body)
    except httpx2.InvalidURL:
        raise Invalid("The arguments make an address that is too long, or not valid.") from None


def _filled(template: str, given: Given) -> str:
    values = {slot.name: as_one(slot, value, escaped) for slot, value in given}
    segments = []
    for segment in template.split("/"):
        pieces = PLACEHOLDER.split(segment)  # every second one is a placeholder's name
        for name in pieces[1::2]:
            if not values.get(name):
                raise Invalid(f"“{name}” is part of the path, and cannot be empty.")
        filled = "".join(values[p] if at % 2 else _literal(p) for at, p in enumerate(pieces))
        # Some proxies decode an escaped slash first, and resolve the dots afterwards.
        if len(pieces) > 1 and {".", ".."} & set(re.split(r"[/\\;]", unquote(filled))):
            raise Invalid(f"“{pieces[1]}” is part of the path, and cannot step by “.” or “..”.")
        segments.append(filled)
    return "/".join(segments)


def _literal(part: str) -> str:
    return quote(part, safe="/%:@!$&'()*+,;=", errors="ignore")


def _encoded(given: Given) -> str:
    pairs = (pair for slot, value in given for pair in as_pairs(slot, value, escaped))
    return "&".join(f"{name}={value}" for name, value in pairs)


def _headers(given: Given) -> Iterator[tuple[str, str]]:
    for slot, value in given:
        line = as_one(slot, value, str)
        if not (line.isascii() and line.isprintable()):
            raise Invalid(f"“{slot.name}” is a header, and takes one line of ASCII text.")
        yield slot.name, line.strip()


def _body(operation: Operation, whole: Given, fields: Given) -> Json:
    """As keyword arguments for httpx2."""
    if not (whole or fields or operation.needs_body):
        return {}
    value = whole[0][1] if whole else {slot.name: each for slot, each in fields}
    if is_json(operation.media_type):
        return {"content": json.dumps(value, ensure_ascii=False)}
    if whole and isinstance(value, dict):
        fields = [(Slot(Place.FIELD, name), each) for name, each in value.items()]
    fields = [(slot, each) for slot, each in fields if each is not None]
    if operation.media_type == MULTIPART:
        if not isinstance(value, dict):
            raise Invalid("The body is a form, and must be an object.")
        return {"files": list(_parts(fields))}
    if operation.media_type == FORM and isinstance(value, dict):
        return {"content": _encoded(fields)}
    return {"content": as_text(value)}


def _parts(fields: Given) -> Iterator[tuple[str, tuple[str | None, str, str | None]]]:
    for slot, value in fields:
        is_joined = isinstance(value, list) and not (slot.explode or slot.is_file)
        for item in [as_one(slot, value, str)] if is_joined else listed(value):
            if slot.is_file:
                yield slot.name, (slot.name, as_text(item), "application/octet-stream")
            else:
                yield slot.name, (None, as_text(item), JSON if isinstance(item, dict) else None)
