"""What one schema says of a value, apart from its subschemas, in JSON Schema 2020-12.

Only keywords that providers accept pass, and only with values of the right kind. Leaving one out
is safe, because the service checks its own input.
"""

import json
import math
from typing import Any

from providers.messages import Json
from providers.tools.openapi.document import sequence, shortened, text

MAX_LITERAL_CHARS = 200

_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
_BOUNDS = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}


def own_keywords(schema: Json, description_chars: int, choices: int) -> Json:
    types = types_of(schema)
    if types and is_nullable(schema) and "null" not in types:
        types.append("null")
    said: Json = {"type": types if len(types) > 1 else types[0]} if types else {}
    if 0 < len(allowed := _choices(schema, types)) <= choices:
        said["enum"] = allowed
    if not description_chars:
        return said
    if description := describe(schema, description_chars):
        said["description"] = description
    if 0 < len(text(schema.get("format"))) <= MAX_LITERAL_CHARS and not is_file(schema):
        said["format"] = schema["format"]
    if _is_literal(schema.get("default")):
        said["default"] = schema["default"]
    return said | _limits(schema)


def types_of(schema: Json) -> list[str]:
    stated = sequence(schema.get("type")) or [schema.get("type")]
    names = {text(name).lower().replace("file", "string") for name in stated}
    if len(stated) > 1 and None in stated:  # YAML's `[string, null]`
        names.add("null")
    if types := [name for name in _TYPES if name in names]:
        return types
    if schema.get("type", "") is None:
        return ["null"]
    return ["object"] if "properties" in schema else ["array"] if "items" in schema else []


def is_nullable(schema: Json) -> bool:
    return schema.get("nullable") is True or schema.get("x-nullable") is True


def is_file(schema: Json) -> bool:
    is_binary = schema.get("format") == "binary" or "contentMediaType" in schema
    return is_binary or schema.get("type") == "file"


def describe(schema: Json, most: int) -> str:
    """A pattern is told and not enforced: its dialect may be any, and matching may never end."""
    words = [shortened(text(schema.get("description")), most)]
    if 0 < len(pattern := text(schema.get("pattern"))) <= MAX_LITERAL_CHARS:
        words.append(f"Pattern: {pattern}")
    if is_file(schema):
        words.append("Give the file's content, as text.")
    return "\n".join(filter(None, words))


def _choices(schema: Json, types: list[str]) -> list[Any]:
    listed = [schema["const"]] if "const" in schema else sequence(schema.get("enum"))
    values = [value for value in listed if value is not None]
    if "array" in types or not values or not all(map(_is_literal, values)):
        return []
    if types in (["string"], ["string", "null"]):  # YAML's authors forget the quotes
        values = [value if isinstance(value, str) else json.dumps(value) for value in values]
    elif types and "string" not in types and any(isinstance(value, str) for value in values):
        return []  # nothing could satisfy both
    takes_null = "null" in types or is_nullable(schema) or None in listed
    return [*dict.fromkeys(values), *[None] * takes_null]


def _limits(schema: Json) -> Json:
    limits: Json = {k: n for k in _COUNTS if type(n := schema.get(k)) is int and n >= 0}
    for inclusive, exclusive in _BOUNDS.items():
        if _is_number(bound := schema.get(inclusive)):
            limits[exclusive if schema.get(exclusive) is True else inclusive] = bound
        if _is_number(schema.get(exclusive)):
            limits[exclusive] = schema[exclusive]
    return limits


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _is_literal(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) <= MAX_LITERAL_CHARS
    return isinstance(value, bool) or _is_number(value)
