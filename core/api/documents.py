"""For routes whose body is a file that people keep: JSON or YAML, in and out."""

import json
from collections.abc import Mapping
from typing import IO, Any

from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer, JSONRenderer

from core.api.parsers import read_body
from core.written import Written
from core.yaml_writing import to_yaml

# With the media types that YAML went by before it had a registered one.
YAML_TYPES = ["application/yaml", "application/x-yaml", "text/yaml"]
JSON_TYPES = ["application/json", "application/schema+json"]


class WrittenParser(BaseParser):
    """Gives a `Written`, so that the view can trace an error to its line."""

    def parse(
        self,
        stream: IO[bytes],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        return Written(read_body(stream), is_json=self.media_type in JSON_TYPES)


class YamlRenderer(BaseRenderer):
    format = "yaml"

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        return to_yaml(json.loads(JSONRenderer().render(data))).encode()


def _one_for_each(base: type, media_types: list[str]) -> list[Any]:
    return [type(base.__name__, (base,), {"media_type": name}) for name in media_types]


DOCUMENT_PARSERS = _one_for_each(WrittenParser, JSON_TYPES + YAML_TYPES)
DOCUMENT_RENDERERS = [JSONRenderer, *_one_for_each(YamlRenderer, YAML_TYPES)]
