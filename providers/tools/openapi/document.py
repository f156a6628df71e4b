"""A document's bytes as plain values, and the references within it.

Published documents often break the specification in small ways. A part of the wrong shape counts
as absent, so that one slip does not cost a service all its tools.
"""

import json
from typing import Any
from urllib.parse import unquote

from core.allowance import most_values_in
from core.errors import Invalid
from providers.messages import Json
from providers.tools.openapi.plain_yaml import MAX_VALUES, TOO_DEEP, TOO_MANY, load_yaml

MAX_HOPS = 32


class Document:
    def __init__(self, source: bytes) -> None:
        self.root = mapping(_parse(source))
        version = self.root.get("openapi", self.root.get("swagger"))
        if version is None:
            raise Invalid(
                "Its address does not give an OpenAPI document, as JSON or YAML."
                " Enter the address of the document itself, not of the API."
            )
        if str(version).partition(".")[0] not in ("2", "3"):
            raise Invalid("Its document is neither Swagger 2 nor OpenAPI 3.")
        self.is_swagger = "openapi" not in self.root

    def target(self, reference: Any) -> Json:
        """What a `$ref` names. It is empty if that is missing, or in another file."""
        if not text(reference).startswith("#/"):
            return {}
        node: Any = self.root
        for step in unquote(reference).split("/")[1:]:
            if isinstance(node, list):
                node = {str(index): item for index, item in enumerate(node)}
            node = mapping(node).get(step.replace("~1", "/").replace("~0", "~"))
        return mapping(node)

    def follow(self, node: Any) -> Json:
        """The object itself, or the one that it refers to, under any keys beside the `$ref`."""
        found = mapping(node)
        for _ in range(MAX_HOPS):
            if "$ref" not in found:
                return found
            found = self.target(found["$ref"]) | {k: v for k, v in found.items() if k != "$ref"}
        return {}


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else ""


def shortened(words: str, most: int) -> str:
    return words if len(words) <= most else f"{words[:most]}…"


def _parse(source: bytes) -> Any:
    if most_values_in(source) > MAX_VALUES:
        raise Invalid(TOO_MANY)
    try:
        # Without a hook written in Python, the parser keeps the event loop's thread waiting.
        return json.loads(source, object_hook=lambda value: value, strict=False)
    except RecursionError:
        raise Invalid(TOO_DEEP) from None
    except ValueError:
        # A web page is more often the wrong address than broken YAML.
        return None if source.lstrip().startswith(b"<") else load_yaml(source)
