"""The files at or below a folder, narrowed by name and status."""

import unicodedata
from typing import Any

from django.db.models import Case, Count, When
from django.db.models.functions import Lower
from django.http import QueryDict

from core.accounts.caller import Caller
from knowledge.models import Document, Status
from knowledge.reach import Reach

MOST_PRESSING_FIRST = [Status.FAILED, Status.INDEXING, Status.QUEUED, Status.READY]
UNFINISHED = {Status.QUEUED, Status.INDEXING}
MAX_WORDS = 20


class Listing:
    def __init__(self, caller: Caller, folder: str, query: QueryDict) -> None:
        self.words = unicodedata.normalize("NFC", query.get("q", "")).strip()
        self.status = query.get("status", "")
        self.named = Document.objects.visible_to(caller).filter(Reach((folder,)).as_filter())
        for word in self.words.split()[:MAX_WORDS]:
            self.named = self.named.filter(source__icontains=word)

    def counts(self) -> dict[str, int]:
        found = dict(self.named.order_by().values_list("newest__status").annotate(Count("id")))
        return {status.value: found[status] for status in MOST_PRESSING_FIRST if status in found}

    def documents(self) -> Any:
        rows = self.named.filter(newest__status=self.status) if self.status else self.named
        ranks = [When(newest__status=each, then=at) for at, each in enumerate(MOST_PRESSING_FIRST)]
        return rows.with_status().order_by(Case(*ranks), "scope", Lower("source"), "id")
