"""JSON or YAML that a person wrote, whose errors say which line is at fault."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ruamel.yaml import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from core.errors import AppError, Invalid
from core.parsing import MAX_YAML_BYTES, key_path, parse_json, parse_yaml
from core.yaml_reading import loader_for

_REPEATED = object()


@dataclass(frozen=True)
class Written:
    source: bytes
    is_json: bool

    def parse(self) -> Any:
        with self.naming_lines():
            if not self.is_json:
                return parse_yaml(self.source)
            return parse_json(self.source, load=_load_without_repeats)

    @contextmanager
    def naming_lines(self) -> Iterator[None]:
        try:
            yield
        except Invalid as error:
            if line := self.line_of(error.field or ""):
                reason = f"{error.reason} (line {line})"
                raise Invalid(reason, code=error.code, field=error.field) from error
            raise

    def line_of(self, field: str) -> int | None:
        """The line of a key such as `tools[0].server`, else of the nearest key above it."""
        return _line_below(self._tree, f".{field}") if field and self._tree else None

    @cached_property
    def _tree(self) -> Node | None:
        if len(self.source) > MAX_YAML_BYTES:
            return None
        try:
            # JSON is YAML too, which keeps positions.
            return loader_for(self.source).compose(self.source)
        except (YAMLError, RecursionError, AppError):
            return None


def _line_below(node: Node, path: str) -> int | None:
    children: list[tuple[str, Node, Node]] = []
    if isinstance(node, MappingNode):
        children = [(f".{key.value}", key, value) for key, value in node.value]
    elif isinstance(node, SequenceNode):
        children = [(f"[{index}]", item, item) for index, item in enumerate(node.value)]
    for step, start, value in reversed(children):
        rest = path.removeprefix(step)
        if rest != path and rest[:1] in ("", ".", "["):
            return _line_below(value, rest) or start.start_mark.line + 1
    return None


def _load_without_repeats(source: bytes | str) -> Any:
    value = json.loads(source, object_pairs_hook=_marking_repeats)
    _refuse_repeats(value, ())
    return value


def _marking_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    marked: dict[str, Any] = {}
    for key, value in pairs:
        marked[key] = _REPEATED if key in marked else value
    return marked


def _refuse_repeats(value: Any, keys: tuple[int | str, ...]) -> None:
    if value is _REPEATED:
        raise Invalid("This is a duplicate key.", field=key_path(keys))
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _refuse_repeats(item, (*keys, key))
