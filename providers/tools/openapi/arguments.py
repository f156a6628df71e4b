"""An operation's parameters and body, as one set of named arguments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from providers.messages import Json
from providers.tools.openapi.document import mapping, text
from providers.tools.openapi.input_schema import Property
from providers.tools.openapi.keywords import is_file, types_of
from providers.tools.openapi.names import Names, legal
from providers.tools.openapi.operation import (
    FORM,
    JSON,
    MULTIPART,
    Place,
    Slot,
    essence,
    header_key,
    is_json,
)
from providers.tools.openapi.schemas import Schemas, branches_of, required_by

MAX_FIELDS = 250  # a body with more stays one argument

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
# These say who calls, where the request goes, what it does, or how it is framed.
_RESERVED_HEADER = re.compile(
    r"authorization|cookie|host|forwarded|accept(-encoding)?|content-(type|length|encoding)"
    r"|connection|expect|keep-alive|te|trailer|transfer-encoding|upgrade|proxy-.*"
    r"|x-(agentconsole-.*|forwarded-.*|real-ip|(original|rewrite)-url|http-method|(http-)?method-override)"
)
_TEXT: Json = {"type": "string"}


class Argument(NamedTuple):
    slot: Slot
    property: Property


@dataclass(frozen=True, slots=True)
class Body:
    media_type: str = ""
    arguments: list[Argument] = field(default_factory=list)
    is_needed: bool = False
    is_open: bool = False


def named(arguments: list[Argument]) -> dict[str, Argument]:
    """A name that is legal as it stands never gives way to a mended one."""
    names = Names()
    arguments = sorted(arguments, key=lambda each: list(Place).index(each.slot.place))
    keeps = [legal(slot.name) == slot.name and names.claim(slot.name) for slot, _ in arguments]

    def renamed(slot: Slot) -> str:
        place = Place.BODY if slot.place is Place.FIELD else slot.place
        return names.take(slot.name, f"{place}_{legal(slot.name)}")

    return {
        each.slot.name if kept else renamed(each.slot): each
        for each, kept in zip(arguments, keeps, strict=True)
    }


def from_parameters(
    parameters: list[Json], path: str, credentials: set[tuple[str, str]]
) -> Iterator[Argument]:
    """The path's own placeholders count, whether they are declared or not."""
    declared = {text(each.get("name")): each for each in parameters if each.get("in") == "path"}
    for name in dict.fromkeys(PLACEHOLDER.findall(path)):
        yield _parameter(Place.PATH, name, declared.get(name, {}))
    for parameter in parameters:
        place, name = text(parameter.get("in")), text(parameter.get("name"))
        is_offered = place == "query" or (place == "header" and _may_be_set(name))
        if name and is_offered and (place, name.lower()) not in credentials:
            yield _parameter(Place(place), name, parameter)


def _may_be_set(header: str) -> bool:
    is_reserved = _RESERVED_HEADER.fullmatch(header_key(header))
    return bool(HEADER_NAME.fullmatch(header)) and not is_reserved


def _parameter(place: Place, name: str, parameter: Json) -> Argument:
    schema = parameter.get("schema")
    style, explode = _style(parameter, "form" if place is Place.QUERY else "simple")
    for media_type, media in mapping(parameter.get("content")).items():
        schema, style = mapping(media).get("schema"), "json" if is_json(media_type) else style
    required = place is Place.PATH or parameter.get("required") is True
    return Argument(
        Slot(place, name, style, explode),
        Property(mapping(schema) or _TEXT, text(parameter.get("description")), required),
    )


def _style(encoding: Json, default: str) -> tuple[str, bool]:
    style = text(encoding.get("style")) or default
    return style, encoding.get("explode", style == "form") is True


def from_body(request_body: Json, schemas: Schemas) -> Body:
    content = mapping(request_body.get("content"))
    if not content:
        return Body()
    offered = min(content, key=_preference)
    media, media_type = mapping(content[offered]), _sendable(offered)
    schema, required = mapping(media.get("schema")), request_body.get("required") is True
    flat, description = schemas.flat(schema), text(request_body.get("description"))
    if len(branches := branches_of(flat)) == 1 and "properties" not in flat:  # "this, or null"
        flat = schemas.flat(branches[0])
    if offered == "*/*" and is_file(flat):
        media_type = "application/octet-stream"
    if not is_json(media_type) and media_type not in (FORM, MULTIPART):
        schema = schema if types_of(flat) == ["string"] else _TEXT
        description = f"The body, as {media_type}. {description}".strip()
    elif _has_fixed_fields(flat, schemas):
        fields = list(_fields(flat, mapping(media.get("encoding")), required, schemas))
        is_open = flat.get("additionalProperties", False) is not False
        # Many documents forget to say that a body is required.
        is_needed = required or (is_json(media_type) and not required_by(flat))
        return Body(media_type, fields, is_needed, is_open)
    whole = Argument(Slot(Place.BODY, "body"), Property(schema, description, required))
    return Body(media_type, [whole])


def _preference(media_type: str) -> tuple[bool, ...]:
    kind = essence(media_type)
    return kind != JSON, not is_json(kind), kind != FORM, kind != MULTIPART, "*" in kind


def _sendable(media_type: str) -> str:
    kind = essence(media_type)
    if kind in (FORM, MULTIPART):
        return kind
    if "*" not in kind and "/" in kind and media_type.isascii() and media_type.isprintable():
        return media_type.strip()
    if kind in ("", "*/*", "application/*") or is_json(kind):
        return JSON
    return "text/plain" if kind == "text/*" else "application/octet-stream"


def _has_fixed_fields(flat: Json, schemas: Schemas) -> bool:
    varies = any("properties" in schemas.flat(branch) for branch in branches_of(flat))
    return 0 < len(mapping(flat.get("properties"))) <= MAX_FIELDS and not varies


def _fields(flat: Json, encodings: Json, in_required: bool, schemas: Schemas) -> Iterator[Argument]:
    required = required_by(flat)
    # A field may be required without being described.
    undescribed: Json = {name: {} for name in required if name not in flat["properties"]}
    for name, schema in (schemas.writable(flat) | undescribed).items():
        own, description = schemas.flat(schema), ""
        if name in required and not in_required:
            description = f"Required with any other body field. {text(own.get('description'))}"
        holds_files = is_file(own) or is_file(schemas.flat(own.get("items")))
        encoding = mapping(encodings.get(name))
        is_nested = "object" in types_of(own) and "explode" not in encoding
        style, explode = _style(encoding, "json" if is_nested else "form")
        yield Argument(
            Slot(Place.FIELD, name, style, explode, holds_files),
            Property(mapping(schema), description.strip(), in_required and name in required),
        )
