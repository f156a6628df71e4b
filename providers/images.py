"""What a model that cannot see an image is shown in its place."""

import re
from dataclasses import replace

from providers.calls import Note, Request
from providers.errors import ProviderError
from providers.messages import NO_IMAGE, Image

NOT_TAKEN = Note(
    "images_left_out",
    "The model does not take images, so it was shown none."
    " Describe them in words, or ask an agent whose model does.",
)
REFUSED = Note(
    "images_left_out", "The provider refused the request with its images, so they were left out."
)

_ABOUT_IMAGES = re.compile("image[ _](input|url)|multi-?modal", re.IGNORECASE)


def count_images(request: Request) -> int:
    parts = (part for message in request.messages for part in message.parts)
    return sum(isinstance(part, Image) and bool(part.base64) for part in parts)


def without_images(request: Request) -> Request:
    messages = tuple(
        replace(
            message, parts=tuple(NO_IMAGE if isinstance(p, Image) else p for p in message.parts)
        )
        for message in request.messages
    )
    return replace(request, messages=messages)


def may_be_about_images(error: ProviderError) -> bool:
    """Servers word this in every way, and llama.cpp reports it as its own failure."""
    return error.code == "provider_rejected" or bool(_ABOUT_IMAGES.search(error.message))
