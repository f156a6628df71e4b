"""The sources that an MCP result names: its resources, and the rows of its JSON."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from mcp_types import CallToolResult, EmbeddedResource, ResourceLink, TextContent

from core.text import storable
from providers.tools.tool import Source

MAX_SOURCES = 100
MAX_CHARS = 2000
MAX_DEPTH = 3
TITLE_KEYS = ("source", "title", "document")
URL_KEYS = ("url", "uri")


def sources_in(result: CallToolResult) -> tuple[Source, ...]:
    return tuple(dict.fromkeys(islice(_named_by(result), MAX_SOURCES)))


def _named_by(result: CallToolResult) -> Iterator[Source]:
    yield from _rows_of(result.structured_content)
    for block in result.content:
        match block:
            case ResourceLink():
                yield _source(block.title or block.name, block.uri)
            case EmbeddedResource():
                yield _source(None, block.resource.uri)
            case TextContent():
                with suppress(ValueError, RecursionError):
                    yield from _rows_of(json.loads(block.text))


def _rows_of(value: Any, depth: int = 0) -> Iterator[Source]:
    if isinstance(value, dict):
        title, url = _first_text(value, TITLE_KEYS), _first_text(value, URL_KEYS)
        if title or url:
            yield _source(title, url)
            return
        value = list(value.values())
    if isinstance(value, list) and depth < MAX_DEPTH:
        for item in value:
            yield from _rows_of(item, depth + 1)


def _first_text(row: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    return next((row[key] for key in keys if isinstance(row.get(key), str) and row[key]), None)


def _source(title: str | None, url: str | None) -> Source:
    url = url and storable(url)[:MAX_CHARS]
    return Source(storable(title or url or "")[:MAX_CHARS], url)
