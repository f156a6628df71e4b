"""A value as text, in each of OpenAPI's styles."""

import json
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote

from providers.tools.openapi.operation import Slot

Escape = Callable[[str], str]

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}


def escaped(value: str) -> str:
    return quote(value, safe="")


def as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():  # JSON Schema takes 7.0 for an integer
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_one(slot: Slot, value: Any, escape: Escape) -> str:
    """For a path or a header."""
    if slot.style == "matrix":
        return "".join(f";{name}={each}" for name, each in as_pairs(slot, value, escape))
    if slot.style == "label":
        return "." + _joined(slot, value, "." if slot.explode else ",", escape)
    return _joined(slot, value, _delimiter(slot, escape), escape)


def as_pairs(slot: Slot, value: Any, escape: Escape) -> list[tuple[str, str]]:
    """For a query or a form."""
    if slot.style == "deepObject":
        pairs = list(_bracketed(slot.name, value))
    elif slot.style == "json" or not slot.explode:
        joined = _joined(slot, value, _delimiter(slot, escape), escape)
        return [] if value == [] and slot.style != "json" else [(escape(slot.name), joined)]
    else:
        members = value if isinstance(value, dict) else {slot.name: value}
        pairs = [(name, item) for name, each in members.items() for item in listed(each)]
    return [(escape(name), escape(as_text(each))) for name, each in pairs if each is not None]


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _delimiter(slot: Slot, escape: Escape) -> str:
    return escape(_DELIMITERS[slot.style]) if slot.style in _DELIMITERS else ","


def _joined(slot: Slot, value: Any, delimiter: str, escape: Escape) -> str:
    if slot.style == "json":
        return escape(json.dumps(value, separators=(",", ":")))
    if isinstance(value, dict):
        link = "=" if slot.explode else delimiter
        return delimiter.join(escape(k) + link + escape(as_text(v)) for k, v in value.items())
    return delimiter.join(escape(as_text(item)) for item in listed(value))


def _bracketed(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict | list):
        yield name, value
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _bracketed(f"{name}[{key}]", item)
