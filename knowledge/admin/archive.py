"""Chosen files as one download."""

import shutil
import tempfile
from collections.abc import Sequence
from zipfile import ZipFile, ZipInfo

from django.http import FileResponse

from core import progress
from core.errors import NotFound, TooLarge
from knowledge.downloads import StreamedFile, original_response
from knowledge.models import Document, Original, Version
from knowledge.scopes import prefix_below

MAX_ARCHIVE_BYTES = 1 << 30


def download(documents: Sequence[Document], folder: str) -> FileResponse:
    """One file as it is. Several are zipped, in their subfolders of `folder`."""
    kept = [(document, *_stored(document)) for document in documents]
    if len(kept) == 1:
        return original_response(kept[0][1])
    if sum(original.size_bytes for *_, original in kept) > MAX_ARCHIVE_BYTES:
        raise TooLarge(f"One download may hold {MAX_ARCHIVE_BYTES >> 30} GB. Choose fewer files.")
    spool = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    with ZipFile(spool, "w") as archive:
        for document, version, original in progress.each(kept, "Packing files"):
            # A URL's document need not be named with the ending of what was fetched.
            ending = "".join(version.file_name.rpartition(".")[1:]) if version.fetched_name else ""
            name = document.source.removesuffix(ending) + ending
            path = prefix_below(document.scope).removeprefix(prefix_below(folder)) + name
            entry = ZipInfo(path.lstrip("/"), version.created_at.timetuple()[:6])
            try:
                with original.file.open() as source, archive.open(entry, "w") as target:
                    shutil.copyfileobj(source, target)
            except FileNotFoundError:
                spool.close()
                raise NotFound(f"{document} is missing from storage. Upload it again.") from None
    spool.seek(0)
    name = folder.rpartition("/")[2] or "knowledge"
    return StreamedFile(spool, as_attachment=True, filename=f"{name}.zip")


def _stored(document: Document) -> tuple[Version, Original]:
    """A URL that is being fetched again still has the file that is searched."""
    newest = document.newest
    version = newest if newest and newest.original else document.serving
    if version is None or version.original is None:
        raise NotFound(f"{document} has not been fetched, so there is no file to download.")
    return version, version.original
