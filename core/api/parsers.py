from collections.abc import Mapping
from typing import IO, Any

from django.conf import settings
from rest_framework.parsers import BaseParser, MultiPartParser

from core.errors import TooLarge
from core.parsing import parse_json, parse_yaml
from core.text import storable


def body_too_large() -> TooLarge:
    return TooLarge(f"A request body may be at most {settings.MAX_BODY_BYTES >> 20} MiB.")


def _read(stream: IO[bytes]) -> bytes:
    body = stream.read(settings.MAX_BODY_BYTES + 1)
    if len(body) > settings.MAX_BODY_BYTES:
        raise body_too_large()
    return body


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self,
        stream: IO[bytes],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        return parse_json(_read(stream))


class YamlParser(BaseParser):
    media_type = "application/yaml"

    def parse(
        self,
        stream: IO[bytes],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        return parse_yaml(_read(stream))


class UploadParser(MultiPartParser):
    """Large files go to disk. A route takes them only if it is among the UPLOAD_ROUTES."""

    def parse(
        self,
        stream: IO[bytes],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        parsed: Any = super().parse(stream, media_type, parser_context)
        parsed.data = parsed.data.copy()
        for key, values in list(parsed.data.lists()):
            parsed.data.setlist(key, [storable(value) for value in values])
        return parsed


# The media types that YAML went by before it had a registered one.
YAML_PARSERS = [
    YamlParser,
    *(
        type("YamlParser", (YamlParser,), {"media_type": name})
        for name in ("application/x-yaml", "text/yaml")
    ),
]
