"""A tool's arguments, as a person would type them. A server's schema may be of any shape."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from providers.messages import Json
from providers.tools.openapi.document import mapping, sequence, text

MOST_LISTED = 300
MOST_LEVELS = 4
KINDS = {
    "string": "text",
    "integer": "whole number",
    "number": "number",
    "boolean": "true or false",
    "array": "list",
    "object": "group",
}
BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}


@dataclass(frozen=True, slots=True)
class Argument:
    path: tuple[str, ...]  # such as ("lines[0]", "part")
    kind: str
    is_required: bool  # and so is every group above it
    description: str
    choices: list[Any]
    blank: Any

    @property
    def name(self) -> str:
        return ".".join(self.path)


def arguments_of(schema: Json) -> list[Argument]:
    return list(islice(_within(schema, schema, at=(), is_required=True, above=()), MOST_LISTED))


def blank_of(schema: Json) -> Json:
    """Something to start typing in: each required argument, at its default or empty."""
    blank: Json = {}
    groups: dict[tuple[str, ...], Json] = {(): blank}
    for each in arguments_of(schema):
        if each.is_required and (group := groups.get(each.path[:-1])) is not None:
            is_group = each.blank == {}
            group[each.path[-1]] = groups.setdefault(each.path, {}) if is_group else each.blank
    return blank


def _within(
    group: Json, root: Json, *, at: tuple[str, ...], is_required: bool, above: tuple[Json, ...]
) -> Iterator[Argument]:
    properties, required = mapping(group.get("properties")), sequence(group.get("required"))
    if len(above) == MOST_LEVELS or any(properties is each for each in above):
        return
    for name, written in properties.items():
        options = _options(written, root)
        first, needed = options[0], is_required and name in required
        types = [str(each) for option in options for each in _types(option)]
        choices = sequence(first.get("enum")) if len(options) == 1 else []
        empty = choices[0] if choices else BLANKS.get(next(iter(types), ""))
        yield Argument(
            path=(*at, name),
            kind=" or ".join(dict.fromkeys(KINDS[each] for each in types if each in KINDS)),
            is_required=needed,
            description=text(mapping(written).get("description") or first.get("description")),
            choices=choices,
            blank=mapping(written).get("default", empty),
        )
        if "items" in first:
            first, name, needed = _options(first["items"], root)[0], f"{name}[0]", False
        yield from _within(
            first, root, at=(*at, name), is_required=needed, above=(*above, properties)
        )


def _options(written: Any, root: Json) -> list[Json]:
    """What a value may be, apart from null. There is at least one."""
    schema = _followed(written, root)
    branches = sequence(schema.get("anyOf") or schema.get("oneOf"))[:MOST_LISTED]
    options = [_followed(each, root) for each in branches if mapping(each).get("type") != "null"]
    return options if options and "type" not in schema else [schema]


def _followed(written: Any, root: Json) -> Json:
    section, _, name = text(mapping(written).get("$ref")).removeprefix("#/").partition("/")
    return mapping(mapping(root.get(section)).get(name, written))


def _types(schema: Json) -> list[Any]:
    written = schema.get("type", "object" if "properties" in schema else None)
    return [each for each in sequence(written)[:7] or [written] if each != "null"]
