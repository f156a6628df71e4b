"""An MCP tool's result as text. Binary content becomes a short marker, never base64."""

import json

from mcp_types import (
    AudioContent,
    BlobResourceContents,
    CallToolResult,
    ContentBlock,
    EmbeddedResource,
    ImageContent,
    ResourceLink,
    TextContent,
    TextResourceContents,
)

from providers.tools.tool import Output

MAX_LABEL_CHARS = 300  # a data: address can hold a whole file


def as_output(result: CallToolResult) -> Output:
    lines = [_as_text(block) for block in result.content]
    # A server that sends both is meant to say the same in each.
    has_text = any(isinstance(block, TextContent) and block.text for block in result.content)
    if result.structured_content is not None and not has_text:
        lines.append(json.dumps(result.structured_content, ensure_ascii=False))
    content = "\n".join(filter(None, lines))
    # Some servers repeat their blocks in the structured result, and in its JSON text.
    if binary := set(filter(None, map(_base64_of, result.content))):
        content = '"'.join("[not shown]" if run in binary else run for run in content.split('"'))
    return Output(content or "[The tool returned nothing.]", is_error=result.is_error)


def _as_text(block: ContentBlock) -> str:
    match block:
        case TextContent():
            return block.text
        case ImageContent() | AudioContent():
            return _marker(f"{block.type} not shown", block.mime_type)
        case ResourceLink():
            return _marker("resource link", f"{block.name} at {block.uri}")
        case EmbeddedResource(resource=TextResourceContents() as resource):
            return f"{_marker('resource', resource.uri)}\n{resource.text}"
        case _:
            return _marker("binary resource not shown", block.resource.uri)


def _base64_of(block: ContentBlock) -> str | None:
    match block:
        case ImageContent() | AudioContent():
            return block.data
        case EmbeddedResource(resource=BlobResourceContents() as resource):
            return resource.blob
    return None


def _marker(kind: str, label: str) -> str:
    return f"[{kind}: {label[:MAX_LABEL_CHARS]}]"
