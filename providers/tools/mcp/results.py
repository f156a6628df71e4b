"""An MCP tool's result as text and images. In the text, binary content is a short marker."""

import base64
import json
from io import BytesIO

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

from core.errors import AppError
from providers.messages import Image
from providers.pictures import picture_in
from providers.tools.tool import Output

MAX_LABEL_CHARS = 300  # a data: address can hold a whole file
MAX_IMAGES = 4


def as_output(result: CallToolResult) -> Output:
    """With images this takes a while, so call it in a thread."""
    lines: list[str] = []
    images: list[Image] = []
    for block in result.content:
        if len(images) < MAX_IMAGES and (image := _as_image(block)):
            images.append(image)
            lines.append(_marker("image", image.media_type))
        else:
            lines.append(_as_text(block))
    # A server that sends both is meant to say the same in each.
    has_text = any(isinstance(block, TextContent) and block.text for block in result.content)
    if result.structured_content is not None and not has_text:
        lines.append(json.dumps(result.structured_content, ensure_ascii=False))
    content = "\n".join(filter(None, lines))
    # Some servers repeat their blocks in the structured result, and in its JSON text.
    if binary := set(filter(None, map(_base64_of, result.content))):
        content = '"'.join("[not shown]" if run in binary else run for run in content.split('"'))
    return Output(
        content or "[The tool returned nothing.]",
        result.is_error,
        images=tuple(images),
        structured=result.structured_content,
    )


def _as_image(block: ContentBlock) -> Image | None:
    """Decoded and made anew, since a provider refuses a whole request for one bad image."""
    if not isinstance(block, ImageContent):
        return None
    try:
        picture = picture_in(BytesIO(_without_profile(base64.b64decode(block.data))), "")
    except (AppError, ValueError):
        return None
    if picture is None:
        return None
    return Image("tool", picture.media_type, base64.b64encode(picture.content).decode())


def _without_profile(image: bytes) -> bytes:
    """Browsers pass over a PNG's damaged colour profile, so servers ship them. Pillow refuses."""
    header, _, _ = image.partition(b"IDAT")
    start = header.find(b"iCCP") - 4  # a chunk is a length, a type, its data and a checksum
    if start < 0 or not image.startswith(b"\x89PNG"):
        return image
    return image[:start] + image[start + 12 + int.from_bytes(image[start : start + 4]) :]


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
