"""Changes what a YAML text says, and keeps its comments and layout where it can."""

from contextlib import suppress
from io import StringIO
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.scalarstring import LiteralScalarString

from core.errors import AppError
from core.parsing import parse_yaml
from core.yaml_writing import to_yaml


def rewritten(source: str, wanted: dict[str, Any]) -> str:
    """`source` has passed `parse_yaml`. With anchors, an edit in place may change too much."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1 << 30
    yaml.indent(mapping=2, sequence=4, offset=2)
    with suppress(YAMLError, AppError, KeyError):
        yaml.dump(_merged(yaml.load(source), wanted), text := StringIO())
        if parse_yaml(text.getvalue().encode()) == wanted:
            return text.getvalue()
    return to_yaml(wanted)


def _merged(node: Any, wanted: Any) -> Any:
    if isinstance(wanted, dict):
        node = node if isinstance(node, dict) else {}
        for key in node.keys() - wanted.keys():
            del node[key]
        for key, value in wanted.items():
            node[key] = _merged(node.get(key), value)
        return node
    if isinstance(wanted, list):
        node = node if isinstance(node, list) else []
        if len(node) > len(wanted):
            del node[_first_missing(node, wanted)]
        del node[len(wanted) :]
        node.extend([None] * (len(wanted) - len(node)))
        for at, item in enumerate(wanted):
            node[at] = _merged(node[at], item)
        return node
    if node == wanted and isinstance(node, bool) == isinstance(wanted, bool):
        return node
    return LiteralScalarString(wanted) if isinstance(wanted, str) and "\n" in wanted else wanted


def _first_missing(node: list[Any], wanted: list[Any]) -> int:
    """So that the steps below one that is removed keep their own comments."""
    pairs = enumerate(zip(node, wanted, strict=False))
    return next((at for at, (old, new) in pairs if _name_of(old) != _name_of(new)), len(wanted))


def _name_of(item: Any) -> Any:
    return item.get("id") if isinstance(item, dict) else item
