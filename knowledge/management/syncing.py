"""Makes a scope mirror a tree of files. The workers do the indexing."""

import time
from collections import Counter
from pathlib import Path
from uuid import UUID

from django.core.files import File
from tqdm import tqdm

from core.accounts.caller import Caller
from core.errors import AppError
from core.text import storable
from knowledge import services
from knowledge.management.tree import Tree
from knowledge.models import Document, Status
from knowledge.names import clean_name
from knowledge.reach import Reach
from knowledge.scopes import clean_scope
from knowledge.services.access import open_scope
from knowledge.services.folders import Keys

POLL_SECONDS = 0.5


class Sync:
    def __init__(
        self, caller: Caller, tree: Tree, scope: str, chunking: Keys, **labels: str
    ) -> None:
        self.caller, self.tree, self.chunking, self.labels = caller, tree, chunking, labels
        self.scope = open_scope(caller, scope)
        self.documents = Document.objects.visible_to(caller).filter(
            Reach((self.scope,)).as_filter()
        )
        self.places: dict[tuple[str, str], Path] = {}
        self.counts = Counter(indexed=0, unchanged=0, deleted=0)

    def run(self, *, delete: bool) -> str:
        """Returns a summary. Each failure is added to the tree's problems."""
        is_whole = not self.tree.problems
        self._wait_for(self._upload_all())
        if delete and is_whole:
            self._delete_the_rest()
        elif delete:
            self.tree.warnings.append("Nothing was deleted, as some folders could not be read.")
        return ", ".join(f"{count} {outcome}" for outcome, count in self.counts.items()) + "."

    def _upload_all(self) -> dict[UUID, Path]:
        ready = self.documents.filter(newest__status=Status.READY)
        indexed_before = set(ready.values_list("newest_id", flat=True))
        pending = {}
        for file in tqdm(self.tree.files, "Storing", unit="file", disable=None):
            try:
                document = self._upload(file)
            except (AppError, OSError) as error:
                self.tree.fail(file, error)
                continue
            if document.newest_id in indexed_before:
                self.counts["unchanged"] += 1
            else:
                pending[document.id] = file
        return pending

    def _upload(self, file: Path) -> Document:
        scope, source = clean_scope(storable(str(self.scope / file.parent))), file.name
        twin = self.places.setdefault((scope, clean_name(source)), file)
        if twin != file:
            raise AppError(f"It would have the same name as {twin}. Rename one of them.")
        with (self.tree.root / file).open("rb") as opened:
            return services.upload(
                self.caller,
                scope=scope,
                source=source,
                file=File(opened),
                chunking=self.chunking,
                **self.labels,
            )

    def _wait_for(self, pending: dict[UUID, Path]) -> None:
        busy = self.documents.filter(newest__status__in=[Status.QUEUED, Status.INDEXING])
        with tqdm(desc="Indexing", total=len(pending), unit="file", disable=None) as bar:
            while pending:
                time.sleep(POLL_SECONDS)
                settled = pending.keys() - set(busy.values_list("id", flat=True))
                found = self.documents.with_status().in_bulk(settled)
                for id in settled:
                    self._record(pending.pop(id), found.get(id))
                bar.update(len(settled))

    def _record(self, file: Path, document: Document | None) -> None:
        if not (document and (version := document.newest)):
            self.tree.fail(file, "It was moved or deleted while it was being indexed.")
        elif version.error:
            self.tree.fail(file, version.error["message"])
        else:
            self.counts["indexed"] += 1
            self.tree.warnings += [f"{file}: {note['message']}" for note in version.warnings]

    def _delete_the_rest(self) -> None:
        """What was added by URL was never in the tree, and stays."""
        for document in self.documents.filter(url=""):
            if (document.scope, document.source) not in self.places:
                services.delete_document(self.caller, document)
                self.counts["deleted"] += 1
