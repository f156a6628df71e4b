"""The files at or below a folder, narrowed by name and status."""

import unicodedata
from collections.abc import Sequence
from typing import Any

from django.core.paginator import Paginator
from django.db.models import (
    Case,
    Count,
    Exists,
    OuterRef,
    Prefetch,
    Value,
    When,
    prefetch_related_objects,
)
from django.db.models.functions import Lower
from django.http import QueryDict

from core.accounts.caller import Caller
from knowledge.models import Document, Status, Version
from knowledge.reach import Reach

UNREADY = [Status.FAILED, Status.INDEXING, Status.QUEUED]
MOST_PRESSING_FIRST = [*UNREADY, Status.READY]
UNFINISHED = {Status.QUEUED, Status.INDEXING}
ORDER = ("rank", "scope", "name", "id")
MAX_WORDS = 20
MAX_FOLDERS_NAMED = 100


class Listing:
    def __init__(self, caller: Caller, folder: str, query: QueryDict) -> None:
        self.words = unicodedata.normalize("NFC", query.get("q", "")).strip()
        self.status = query.get("status", "")
        self.named = Document.objects.visible_to(caller).filter(Reach((folder,)).as_filter())
        for word in self.words.split()[:MAX_WORDS]:
            self.named = self.named.filter(source__icontains=word)

    def look_only_in(self, folders: Sequence[str]) -> None:
        """Told which folders there are, the database reads their files in order, and stops."""
        if len(folders) <= MAX_FOLDERS_NAMED:
            self.named = self.named.filter(scope__in=folders)

    def counts(self, in_folder: int) -> dict[str, int]:
        """Few are not ready, so only those are joined to their versions."""
        unready = self.named.filter(newest__status__in=UNREADY).order_by()
        found = dict(unready.values_list("newest__status").annotate(Count("id")))
        total = self.named.count() if self.words else in_folder
        found[Status.READY] = max(total - sum(found.values()), 0)
        return {status.value: found[status] for status in MOST_PRESSING_FIRST if found.get(status)}

    def page(self, number: str | None, size: int, count: int) -> Any:
        """It is looked for from the nearer end of the list."""
        page: Any = Paginator(range(count), size).get_page(number)
        start, stop = page.object_list.start, page.object_list.stop
        if start <= count - stop:
            page.object_list = self.documents(start, stop)
        else:
            page.object_list = self.documents(count - stop, count - start, backwards=True)[::-1]
        return page

    def documents(self, start: int, stop: int, *, backwards: bool = False) -> list[Document]:
        """The ready ones are asked for apart, so that an index gives them in order."""
        rows = self.named.filter(newest__status=self.status) if self.status else self.named
        rows = rows.annotate(name=Lower("source"))
        ranks = [When(newest__status=status, then=rank) for rank, status in enumerate(UNREADY)]
        unready = rows.filter(newest__status__in=UNREADY).annotate(rank=Case(*ranks))
        is_unready = Exists(Version.objects.filter(id=OuterRef("newest"), status__in=UNREADY))
        ready = rows.exclude(is_unready).annotate(rank=Value(len(UNREADY)))
        order = [f"-{column}" if backwards else column for column in ORDER]
        both = unready.order_by().union(ready.order_by(*order[1:])[:stop], all=True)
        found: list[Document] = list(both.order_by(*order)[start:stop])
        versions = Version.objects.select_related("original").defer("text")
        prefetch_related_objects(found, Prefetch("newest", versions))
        return found
