"""The parts of a message's content. A file comes inside its part: no address is ever fetched."""

import binascii
import mimetypes
from base64 import b64decode
from typing import Annotated, Literal

from django.core.files.base import ContentFile
from pydantic import BaseModel, Field, field_validator

from core.errors import Invalid


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


class RefusalPart(BaseModel):
    type: Literal["refusal"]
    text: str = Field(alias="refusal")


class ImageUrl(BaseModel):
    url: str = Field(description="A `data:` URL in base64.")

    @field_validator("url")
    @classmethod
    def refuse_addresses(cls, url: str) -> str:
        if url[:5].lower() != "data:":
            raise ValueError("Send the image itself, as a data: URL. No address is fetched")
        return url


class ImagePart(BaseModel):
    type: Literal["image_url"]
    image_url: ImageUrl

    def as_file(self) -> "ContentFile[bytes]":
        return ContentFile(_decoded(self.image_url.url), "image.png")


class FileData(BaseModel):
    file_data: str = Field(description="Base64, bare or as a `data:` URL.")
    filename: str | None = None


class FilePart(BaseModel):
    type: Literal["file"]
    file: FileData

    def as_file(self) -> "ContentFile[bytes]":
        media_type = self.file.file_data[:200].removeprefix("data:").partition(";")[0]
        name = self.file.filename or f"file{mimetypes.guess_extension(media_type) or ''}"
        return ContentFile(_decoded(self.file.file_data), name)


ContentPart = Annotated[TextPart | RefusalPart | ImagePart | FilePart, Field(discriminator="type")]


def _decoded(data: str) -> bytes:
    try:
        return b64decode("".join(data.rpartition(";base64,")[2].split()), validate=True)
    except (binascii.Error, ValueError):
        raise Invalid("An image or a file is not valid base64.", field="messages") from None
