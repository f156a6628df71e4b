"""Fetch, read, embed, serve. Each step commits, so a later attempt goes on from there."""

import asyncio
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass

from django.conf import settings
from django.core.files import File
from django.db.models import QuerySet

from core.errors import AppError, NotFound
from core.jobs import RunningJob
from core.text import storable, storable_json
from knowledge import originals
from knowledge.chunking import ChunkingPolicy
from knowledge.indexing import versions
from knowledge.indexing.fetching import fetch
from knowledge.models import Chunk, Original, Status, Version
from knowledge.readers import prepare
from knowledge.search.embedding import active_window, embed_version


class _Unwanted(Exception):
    """The version is ready already, or was replaced, or its document was deleted."""


@dataclass(frozen=True, slots=True)
class Indexing:
    job: RunningJob
    version_id: int

    def run(self) -> None:
        with suppress(_Unwanted):
            with self.job.committing():
                self._update(status=Status.INDEXING, error=None)
                rows = Version.objects.select_related("document", "original").defer("text")
                version = rows.get(id=self.version_id)
            original = version.original or self._fetch(version)
            if not version.chunks.exists():
                self._read(version, original)
            notes = embed_version(self.version_id, self._report_embedding)
            with self._locking() as version:
                version.warnings += storable_json([asdict(note) for note in notes])
                versions.serve(version)

    def _fetch(self, version: Version) -> Original:
        document = version.document
        if not document.url:
            raise AppError("A file has been uploaded in place of this address.", code="replaced")
        self.job.report(0, 1, "Fetching")
        with tempfile.TemporaryFile() as download:
            name = asyncio.run(
                fetch(document.url, download, allow_private=document.url_may_be_private)
            )
            file = File(download)
            checksum = originals.checksum_of(file)
            with self._locking() as current:
                serving = current.document.serving
                if serving and (serving.original_id, serving.policy) == (checksum, current.policy):
                    versions.keep_serving(current, serving)
                else:
                    current.original, current.fetched_name = originals.keep(file, checksum), name
                    current.save(update_fields=["original", "fetched_name"])
        if current.original is None:
            raise _Unwanted
        version.fetched_name = name
        return current.original

    def _read(self, version: Version, original: Original) -> None:
        self.job.report(0, 1, "Reading")
        policy, window = ChunkingPolicy.model_validate(version.policy), active_window()
        try:
            with originals.local_copy(original) as path:
                prepared = prepare(path, version.file_name, policy, window, settings.TEXT_ENCODINGS)
        except FileNotFoundError as error:
            if original.file.storage.exists(str(original.file)):
                raise
            raise NotFound("The file is missing from storage. Upload it again.") from error
        chunks = [
            Chunk(
                version_id=self.version_id,
                position=position,
                text=storable(piece.text),
                heading=storable(piece.heading),
                page=piece.page,
                sheet=storable(piece.sheet),
                start=piece.start,
                end=piece.end,
            )
            for position, piece in enumerate(prepared.pieces)
        ]
        warnings = storable_json([asdict(note) for note in prepared.warnings])
        with self.job.committing():
            self._update(text=storable(prepared.text), warnings=warnings)
            Chunk.objects.bulk_create(chunks, batch_size=1000)

    def _report_embedding(self, done: int, total: int) -> None:
        self.job.report(done, total, "Embedding")
        if done < total and not self._wanted().exists():
            raise _Unwanted

    def _wanted(self) -> QuerySet[Version]:
        unready = [Status.QUEUED, Status.INDEXING, Status.FAILED]
        return Version.objects.filter(id=self.version_id, retired_at=None, status__in=unready)

    def _update(self, **changes: object) -> None:
        """Locks the version's row, so whoever retires it does so before this or after commit."""
        if not self._wanted().update(**changes):
            raise _Unwanted

    @contextmanager
    def _locking(self) -> Iterator[Version]:
        """For a step that may change the document too. It commits as `job.committing` does."""
        with self.job.committing():
            version = versions.locked_version(self.version_id)
            if version is None or version.status == Status.READY:
                raise _Unwanted
            yield version
