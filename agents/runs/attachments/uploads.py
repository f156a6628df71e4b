"""A file on its way into a conversation. It is checked before any transaction begins."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

from django.core.files import File

from core.errors import Conflict, Invalid, TooLarge
from core.text import storable
from knowledge.models.document import MAX_SOURCE_LENGTH
from providers.pictures import Picture, picture_in

MAX_ATTACHMENTS = 30
MAX_ATTACHMENT_BYTES = 50 << 20


@dataclass(frozen=True, slots=True)
class Upload:
    name: str
    file: "File[bytes]"
    picture: Picture | None


def checked(file: "File[bytes]") -> Upload:
    name = " ".join(PureWindowsPath(storable(file.name or "")).name.split())
    if not 0 < len(name) <= MAX_SOURCE_LENGTH:
        raise Invalid(f"A file needs a name, of at most {MAX_SOURCE_LENGTH} characters.")
    if not file.size:
        raise Invalid(f"“{name}” is empty.")
    if file.size > MAX_ATTACHMENT_BYTES:
        raise TooLarge(
            f"“{name}” is larger than {MAX_ATTACHMENT_BYTES >> 20} MiB."
            " Attach only the part that matters."
        )
    return Upload(name, file, picture_in(file, name))


def require_room(new: Sequence[object], kept: int = 0) -> None:
    if kept + len(new) > MAX_ATTACHMENTS:
        message = f"A conversation may have {MAX_ATTACHMENTS} attachments. Remove some first."
        raise Conflict(message, code="too_many_attachments")
