"""Hands an original back, never as something that a browser would run."""

from pathlib import PurePosixPath

from django.core.files.storage import default_storage
from django.http import FileResponse

from core.downloads import Streamed
from core.errors import NotFound
from knowledge.models import Version

# Anything else, HTML and SVG above all, is only ever offered for saving.
_SHOWN_INLINE = {
    ".pdf": "application/pdf",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
}


class StreamedFile(Streamed, FileResponse):
    block_size = 256 << 10


def original_response(version: Version, inline: bool = False) -> FileResponse:
    """The caller has checked who is asking. Only a PDF or a picture is shown `inline`."""
    if version.original is None:
        raise NotFound("No file is kept for this version of the document.")
    name = PurePosixPath(version.file_name)
    shown_as = _SHOWN_INLINE.get(name.suffix.lower()) if inline else None
    try:
        file = default_storage.open(str(version.original.file))
    except FileNotFoundError:
        raise NotFound("The file is missing from storage. Upload it again.") from None
    headers = {"X-Content-Type-Options": "nosniff", "Cache-Control": "private, no-cache"}
    return StreamedFile(
        file,
        as_attachment=not shown_as,
        filename=name.name,
        content_type=shown_as or "application/octet-stream",
        headers=headers,
    )
