"""Answers a plan of mode `retrieve`. It holds no connection while it waits."""

import asyncio
import hashlib
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from asgiref.sync import async_to_sync
from pgvector import HalfVector

from core.jobs.running import release_connection
from knowledge.catalog.log.results import Result, json_rows
from knowledge.catalog.models import RecordWrite
from knowledge.catalog.query.explaining import result_schema
from knowledge.catalog.query.plan import Plan, Search
from knowledge.catalog.records.watermarks import WriteNotSeen
from knowledge.catalog.retrieval import vectors
from knowledge.catalog.retrieval.jobs import embed_soon
from knowledge.catalog.retrieval.ranking import Ranking, nearest, pending_through
from knowledge.catalog.retrieval.texts import Texts
from knowledge.catalog.storage.tables import Table
from knowledge.search.embedder import Embedder
from knowledge.search.embedding import active_window
from knowledge.search.finding import query_vector
from knowledge.search.models import Space
from knowledge.search.spaces import active_space
from providers.budget import RunBudget
from providers.errors import ProviderError

AFTER_WRITE_SECONDS = 30.0
PAUSE_SECONDS = 1.0
# A search embeds this much itself, so that a write need not wait behind a queue of documents.
MAX_OWN_TEXTS, MAX_OWN_CHARACTERS = 100, 200_000
EVERY_ROW = 2**63 - 1

Answer = TypeVar("Answer")


def retrieve(plan: Plan, search: Search, after: RecordWrite | None, budget: RunBudget) -> Result:
    """Raises WriteNotSeen, or the embedding model's error."""
    searching = _Searching(plan, search, budget)
    if after is None:
        return searching.result_of(*searching.ranked())
    # A write to another dataset does not say which rows of this one came before it.
    return searching.covering(after.last_row if after.dataset == plan.dataset.name else EVERY_ROW)


@dataclass(frozen=True, slots=True)
class _Question:
    space: Space
    embedder: Embedder
    vector: list[float]


class _Searching:
    def __init__(self, plan: Plan, search: Search, budget: RunBudget) -> None:
        self.plan, self.search, self.budget = plan, search, budget
        self.texts = Texts(Table(plan.source, plan.dataset), search.spec)
        self.question: _Question | None = None
        self.has_asked_for_job = False
        self.deadline = math.inf

    def covering(self, last_row: int) -> Result:
        self.deadline = time.monotonic() + AFTER_WRITE_SECONDS
        cause = "Rows are still being embedded."
        while time.monotonic() < self.deadline:
            try:
                question, ranking = self.ranked()
                if ranking.covers(last_row):
                    return self.result_of(question, ranking)
                self._catch_up(question, last_row)
            except TimeoutError:
                break
            except ProviderError as error:
                if not error.retryable:
                    raise
                cause = error.message
                self._pause()
        raise WriteNotSeen(
            f"The write is stored, but could not be searched within {AFTER_WRITE_SECONDS:g} "
            f"seconds. Send the same query again later. {cause}"
        )

    def ranked(self) -> tuple[_Question, Ranking]:
        question = self.question = self.question or self._asked()
        ranking = nearest(self.plan, self.texts, question.space.id, question.vector)
        if ranking.pending and active_space() != question.space:
            self.question = None  # another model has just taken over, and these vectors are gone
            return self.ranked()
        if ranking.pending and not self.has_asked_for_job:
            embed_soon(self.plan.source)  # an earlier one may have been given up
            self.has_asked_for_job = True
        return question, ranking

    def result_of(self, question: _Question, ranking: Ranking) -> Result:
        plan, best = self.plan, json_rows(self.plan, ranking.rows)
        vector = hashlib.sha256(HalfVector(question.vector).to_binary())
        provenance = {
            "semantics": self.search.accuracy,
            "embeddingSpec": self.texts.label,
            "queryVectorDigest": f"sha256:{vector.hexdigest()}",
            "indexWatermark": _index_watermark(plan, question.space, ranking),
            "qualityProfile": self.search.quality,
            "pendingRows": ranking.pending,
        }
        rows = [row | _marks(rank) for rank, row in enumerate(best, 1)]
        has_more = ranking.compared > len(rows)
        return Result(result_schema(plan), rows, has_more, {"retrieval": provenance})

    def _asked(self) -> _Question:
        space = active_space()
        embedder = Embedder.of(space.model, space.dimensions)
        vector = self._from_model(lambda: query_vector(self.search.text, embedder, self.budget))
        return _Question(space, embedder, vector)

    def _catch_up(self, question: _Question, last_row: int) -> None:
        space, embedder = question.space, question.embedder
        pending = pending_through(self.plan, self.texts, space.id, last_row, MAX_OWN_TEXTS + 1)
        if len(pending) > MAX_OWN_TEXTS or sum(map(len, pending.values())) > MAX_OWN_CHARACTERS:
            self._pause()
            return
        passages = vectors.passages_of(pending, active_window())
        made = self._from_model(lambda: vectors.embedded(passages, embedder, self.budget))
        vectors.store(self.plan.source, space, made)

    def _from_model(self, ask: Callable[[], Awaitable[Answer]]) -> Answer:
        async def in_time() -> Answer:
            left = None if self.deadline == math.inf else self.deadline - time.monotonic()
            async with asyncio.timeout(left):
                return await ask()

        release_connection()
        return async_to_sync(in_time)()

    def _pause(self) -> None:
        release_connection()
        time.sleep(max(0, min(PAUSE_SECONDS, self.deadline - time.monotonic())))


def _marks(rank: int) -> dict[str, Any]:
    """There is no score: it would mean nothing beside another model's."""
    return {"rank": rank, "retrievalSignals": ["semantic"], "taint": "untrusted_evidence"}


def _index_watermark(plan: Plan, space: Space, ranking: Ranking) -> str:
    """It changes with the model, and with which texts were compared."""
    state = repr((plan.source.key, space.id, ranking.compared, ranking.checksum))
    return f"opaque:ix_{hashlib.sha256(state.encode()).hexdigest()[:20]}"
