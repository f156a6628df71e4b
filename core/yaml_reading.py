"""A YAML loader that measures a document before it builds one.

Measuring afterwards is too late: merge keys copy what they name, and an error quotes it in full.
"""

from contextlib import suppress
from typing import Any

import yaml as libyaml
from django.conf import settings
from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from core.allowance import MAX_DIGITS, TOO_MANY_DIGITS, Allowance, Excessive
from core.errors import TooLarge

MAX_NODES = 250_000  # as written, where each takes far longer to read than one of JSON

_NUMBERS = ("tag:yaml.org,2002:int", "tag:yaml.org,2002:float")


def loader_for(source: bytes) -> YAML:
    """Past a limit this raises TooLarge or Excessive, or else loading or composing does."""
    _skim(source)
    yaml = YAML(typ="safe", pure=True)
    yaml.Composer = _MeasuringComposer
    return yaml


def _skim(source: bytes) -> None:
    """libyaml counts far faster. It knows only YAML 1.1, so its errors do not count."""
    nodes = 0
    with suppress(libyaml.YAMLError):
        for event in libyaml.parse(source, libyaml.CSafeLoader):
            _require_few(nodes := nodes + isinstance(event, libyaml.NodeEvent))


def _require_few(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise TooLarge(f"A YAML body may have {MAX_NODES:,} keys and values. Send it as JSON.")


class _MeasuringComposer(Composer):
    _nodes = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._nodes += 1
        _require_few(self._nodes)
        return super().compose_node(parent, index)

    def compose_document(self) -> Any:
        self.warn_double_anchors = False  # or the sender could fill the log
        root = super().compose_document()
        _measure(root, Allowance(settings.MAX_BODY_BYTES), depth=0)
        return root


def _measure(node: Node, allowance: Allowance, depth: int) -> None:
    """An alias is the very node that it names, and so counts each time."""
    allowance.take_value(depth)
    if isinstance(node, MappingNode):
        for key, value in node.value:
            _measure(key, allowance, depth + 1)
            _measure(value, allowance, depth + 1)
    elif isinstance(node, SequenceNode):
        for item in node.value:
            _measure(item, allowance, depth + 1)
    elif len(node.value) > MAX_DIGITS and node.tag in _NUMBERS:
        raise Excessive(TOO_MANY_DIGITS)
    else:
        allowance.take_text(node.value)
