"""Every operation in a document."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from core.errors import Invalid
from core.text import storable
from providers.messages import Json
from providers.tools.openapi import swagger
from providers.tools.openapi.arguments import PLACEHOLDER, from_body, from_parameters, named
from providers.tools.openapi.document import Document, mapping, sequence, shortened, text
from providers.tools.openapi.input_schema import input_schema
from providers.tools.openapi.names import Names
from providers.tools.openapi.operation import Operation
from providers.tools.openapi.schemas import Schemas

MAX_OPERATIONS = 5000
MAX_DESCRIPTION_CHARS = 1000  # Azure OpenAI refuses more than 1,024
MAX_ID_CHARS = 128

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")


class _Entry(NamedTuple):
    method: str
    path: str
    shared: Json  # the path item
    own: Json


def operations_in(source: bytes) -> list[Operation]:
    """In the document's order. Raises Invalid, in words that quote nothing of the document."""
    document = Document(source)
    entries = list(islice(_entries(document), MAX_OPERATIONS + 1))
    if len(entries) > MAX_OPERATIONS:
        raise Invalid(f"Its document has more than {MAX_OPERATIONS:,} operations.")
    schemas, credentials = Schemas(document), _credentials(document)
    return [
        _operation(name, entry, document, schemas, credentials)
        for name, entry in zip(_names(entries), entries, strict=True)
    ]


def _entries(document: Document) -> Iterator[_Entry]:
    for path, item in mapping(document.root.get("paths")).items():
        shared = {} if path.startswith("x-") else document.follow(item)
        if not shared and text(mapping(item).get("$ref"))[:1] not in ("", "#"):
            raise Invalid("Its document keeps paths in other files. Bundle them into one.")
        for method, own in shared.items():
            if method.lower() in METHODS and isinstance(own, dict):
                yield _Entry(method.upper(), storable(path), shared, document.follow(own))


def _names(entries: list[_Entry]) -> list[str]:
    """Operations that share an id are named by method and path, which their order cannot change.

    Otherwise a reordered document could hand one's approval or permission to the other.
    """
    names = Names()
    ids = [storable(text(entry.own.get("operationId")))[:MAX_ID_CHARS] for entry in entries]
    repeated = {each for each in ids if not names.claim(each)}
    chosen = dict(enumerate(ids))
    for index, entry in sorted(enumerate(entries), key=lambda pair: pair[1][:2]):
        if not ids[index] or ids[index] in repeated:
            words = [ids[index], entry.method.lower(), *re.findall(r"[A-Za-z0-9]+", entry.path)]
            chosen[index] = names.take("_".join(filter(None, words)))
    return list(chosen.values())


def _operation(
    name: str,
    entry: _Entry,
    document: Document,
    schemas: Schemas,
    credentials: set[tuple[str, str]],
) -> Operation:
    parameters = _parameters(entry, document)
    request_body = document.follow(entry.own.get("requestBody"))
    if document.is_swagger:
        parameters, request_body = swagger.upgraded(document.root, entry.own, parameters)
    path = entry.path.partition("#")[0]  # some documents add a fragment, to use a path twice
    body = from_body(request_body, schemas)
    arguments = named([*from_parameters(parameters, path, credentials), *body.arguments])
    properties = {name: argument.property for name, argument in arguments.items()}
    return Operation(
        name=name,
        description=_description(entry),
        input_schema=input_schema(properties, schemas, body.is_open),
        method=entry.method,
        servers=_servers(entry, document),
        path=path,
        slots={name: argument.slot for name, argument in arguments.items()},
        media_type=body.media_type,
        needs_body=body.is_needed and entry.method not in ("GET", "HEAD"),
        takes_other_fields=body.is_open,
    )


def _parameters(entry: _Entry, document: Document) -> list[Json]:
    """An operation's own replace those of its path."""
    found: dict[tuple[str, str], Json] = {}
    for each in [*sequence(entry.shared.get("parameters")), *sequence(entry.own.get("parameters"))]:
        parameter = document.follow(each)
        place, name = text(parameter.get("in")), text(parameter.get("name"))
        found[place, name.lower() if place == "header" else name] = parameter
    return list(found.values())


def _credentials(document: Document) -> set[tuple[str, str]]:
    """Where the service expects an API key, which is not for a model to give."""
    declared = mapping(document.root.get("components")).get("securitySchemes")
    schemes = mapping(declared or document.root.get("securityDefinitions")).values()
    return {
        (text(scheme.get("in")), text(scheme.get("name")).lower())
        for scheme in map(document.follow, schemes)
        if scheme.get("type") == "apiKey"
    }


def _description(entry: _Entry) -> str:
    told = [text(entry.own.get("summary")), text(entry.own.get("description"))]
    words = "\n\n".join(dict.fromkeys(filter(None, told)))
    words = words or text(entry.shared.get("summary")) or f"{entry.method} {entry.path}"
    warning = "Deprecated. " if entry.own.get("deprecated") is True else ""
    return storable(shortened(warning + words, MAX_DESCRIPTION_CHARS))


def _servers(entry: _Entry, document: Document) -> tuple[str, ...]:
    if document.is_swagger:
        return ("/" + text(document.root.get("basePath")).lstrip("/"),)
    nearest = entry.own.get("servers") or entry.shared.get("servers")
    return tuple(map(_address, sequence(nearest or document.root.get("servers"))))


def _address(server: Any) -> str:
    variables = mapping(mapping(server).get("variables"))
    return PLACEHOLDER.sub(
        lambda found: str(mapping(variables.get(found[1])).get("default", "")),
        text(mapping(server).get("url")),
    )
