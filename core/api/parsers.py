from collections.abc import Mapping
from typing import IO, Any

from django.conf import settings
from rest_framework.parsers import BaseParser

from core.errors import TooLarge
from core.parsing import parse_json


def body_too_large() -> TooLarge:
    return TooLarge(f"A request body may be at most {settings.MAX_BODY_BYTES >> 20} MiB.")


def read_body(stream: IO[bytes]) -> bytes:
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
        return parse_json(read_body(stream))
