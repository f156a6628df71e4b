"""YAML as OpenAPI means it: JSON's values, so `no` and `2024-01-31` are text, as is every key.

This builds on libyaml's events. The parsers written in Python take many seconds for each megabyte,
and libyaml's own builder overflows the C stack on deep nesting.
"""

import re
from typing import Any

import yaml

from core.errors import Invalid

MAX_DEPTH = 200
MAX_VALUES = 5_000_000  # an alias counts for all that it repeats
TOO_DEEP = f"Its document is nested too deeply: more than {MAX_DEPTH} levels."
TOO_MANY = f"Its document expands to more than {MAX_VALUES:,} values."

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?")


def load_yaml(source: bytes) -> Any:
    try:
        return _Builder(source).first_document()
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" (line {mark.line + 1})" if mark else ""
        raise Invalid(f"Its document is not valid JSON or YAML{where}.") from None


class _Builder:
    def __init__(self, source: bytes) -> None:
        self._events = yaml.parse(source, yaml.CSafeLoader)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0

    def first_document(self) -> Any:
        first = next((each for each in self._events if isinstance(each, yaml.NodeEvent)), None)
        return first and self._value(first, depth=0)

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._repeat(event)
        if depth > MAX_DEPTH:
            raise Invalid(TOO_DEEP)
        before = self._count
        self._add(1)
        if isinstance(event, yaml.ScalarEvent):
            is_plain, _ = event.implicit
            value = _scalar(event.value) if is_plain else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(depth + 1)
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _sequence(self, depth: int) -> list[Any]:
        items = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.append(self._value(event, depth))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        pairs: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self._value(event, depth)
            if not isinstance(key, str):
                key = getattr(event, "value", "")  # a number or a word, as it is spelled
            pairs[key] = self._value(next(self._events), depth)
        merged = pairs.pop("<<", [])
        inherited: dict[str, Any] = {}
        for other in reversed(merged) if isinstance(merged, list) else [merged]:
            if isinstance(other, dict):
                inherited |= other
        return inherited | pairs

    def _repeat(self, alias: Any) -> Any:
        if alias.anchor not in self._anchors:  # also while that value is still being read
            raise yaml.MarkedYAMLError(problem_mark=alias.start_mark)
        value, count = self._anchors[alias.anchor]
        self._add(count)
        return value

    def _add(self, count: int) -> None:
        self._count += count
        if self._count > MAX_VALUES:
            raise Invalid(TOO_MANY)


def _scalar(spelling: str) -> Any:
    if _INTEGER.fullmatch(spelling):
        return int(spelling)
    if _DECIMAL.fullmatch(spelling):
        return float(spelling)
    return _WORDS.get(spelling.lower(), spelling)
