"""JSON values as YAML that people can read, and that any parser reads back unchanged."""

import re
from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.representer import SafeRepresenter

LONG_LINE = 80

_STARTS_LIKE_A_WORD = re.compile(r"[^\W\d_]|[$/]")
_BOOLEANS_IN_YAML_1_1 = {"y", "n", "yes", "no", "on", "off"}
# A block has no escapes, so it cannot hold controls, or the line breaks that parsers rewrite.
_NEEDS_ESCAPING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def to_yaml(value: Any) -> str:
    """Keys keep their order, and prose becomes a literal block."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Readable
    yaml.default_flow_style = False
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = 1 << 30  # a folded line would move whenever a word before it changes
    yaml.dump(value, text := StringIO())
    return text.getvalue()


def _style_of(text: str) -> str | None:
    if _NEEDS_ESCAPING.search(text) or not text.strip():
        return '"'
    if "\n" in text or len(text) > LONG_LINE:
        return "|"
    is_plain = _STARTS_LIKE_A_WORD.match(text) and text.lower() not in _BOOLEANS_IN_YAML_1_1
    return None if is_plain else '"'


class _Readable(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=_style_of(text))


_Readable.add_representer(str, _Readable.represent_text)
