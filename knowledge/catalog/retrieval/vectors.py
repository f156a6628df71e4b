"""Gives texts their vectors, and forgets those that no row holds any longer."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from psycopg.sql import SQL, Composed

from knowledge.catalog.definition import SourceSpec
from knowledge.catalog.models import Source, TextVector
from knowledge.catalog.retrieval.texts import VECTORS, Texts, texts_of
from knowledge.catalog.storage.layout import writing
from knowledge.catalog.storage.reading import read
from knowledge.chunking import ChunkingPolicy, Window, cut, lay_out
from knowledge.chunking.blocks import Prose
from knowledge.search.embedder import BadVectors, Embedder
from knowledge.search.embedding import BATCH_SECONDS
from knowledge.search.models import Space
from knowledge.search.spaces import hold_spaces, settle_width
from providers.budget import RunBudget
from providers.gateway import embedding_batches

SCAN_SECONDS = 600

Passages = dict[bytes, list[str]]  # by the digest of their text
Vectors = dict[bytes, list[list[float]]]


def pending_places(texts: Texts, space: Space) -> list[str]:
    """Where one row lies for each text that lacks its vectors. The newest come first."""
    find = SQL("SELECT max(ctid)::text FROM {} WHERE {} GROUP BY {} ORDER BY max(_row) DESC")
    found = _read(texts, find.format(texts.rows, texts.is_pending(space.id), texts.digest))
    return [place for (place,) in found]


def pending_at(texts: Texts, space: Space, places: Sequence[str]) -> dict[bytes, str]:
    """A row that has since moved is missed, and so is still pending afterwards."""
    find = SQL("SELECT {}, {} FROM {} WHERE ctid = ANY(%s::tid[]) AND {}").format(
        texts.digest, texts.text, texts.rows, texts.is_pending(space.id)
    )
    return dict(_read(texts, find, [list(places)]))


def counts_of(texts: Texts, space: Space) -> tuple[int, int]:
    """How many rows have text, and how many of them lack its vectors."""
    count = SQL("SELECT count(*), count(*) FILTER (WHERE {}) FROM {} WHERE {}")
    return _read(texts, count.format(texts.is_pending(space.id), texts.rows, texts.has_text))[0]


def passages_of(pending: Mapping[bytes, str], window: Window) -> Passages:
    policy = ChunkingPolicy()
    return {
        # What is only control characters is laid out as nothing, and must not stay pending.
        digest: [piece.text for piece in cut(lay_out([Prose(text)], policy), policy, window)]
        or ["-"]
        for digest, text in pending.items()
    }


async def embedded(passages: Passages, embedder: Embedder, budget: RunBudget) -> Vectors:
    every = [passage for each in passages.values() for passage in each]
    vectors: list[list[float]] = []
    for batch in embedding_batches(embedder.endpoint.connection, every):
        vectors += await embedder.embed(every[batch], seconds=BATCH_SECONDS, budget=budget)
    in_order = iter(vectors)
    return {digest: [next(in_order) for _ in each] for digest, each in passages.items()}


def store(source: SourceSpec, space: Space, vectors: Vectors) -> bool:
    """False if the source or the space went while the model worked."""
    rows = [
        TextVector(source_id=source.id, space=space, digest=digest, passage=n, embedding=vector)
        for digest in sorted(vectors)  # so that two writers cannot deadlock
        for n, vector in enumerate(vectors[digest])
    ]
    if rows and space.dimensions is None:
        settle_width(space, len(rows[0].embedding))
    with transaction.atomic():
        hold_spaces()
        if not (Space.objects.filter(id=space.id) and Source.objects.filter(id=source.id).exists()):
            return False
        if any(len(row.embedding) != space.dimensions for row in rows):
            raise BadVectors(f"{space} returned vectors of two widths.", code="wrong_dimensions")
        TextVector.objects.bulk_create(rows, ignore_conflicts=True)
    return True


def forget_unused(source: SourceSpec) -> None:
    kept = SQL("SELECT digest FROM {} WHERE source_id = {}").format(VECTORS, source.id)
    held = [SQL("SELECT {} FROM {}").format(each.digest, each.rows) for each in texts_of(source)]
    forget = SQL("DELETE FROM {} WHERE source_id = {} AND digest = ANY(%s::bytea[])")
    with writing() as cursor:
        unused = cursor.execute(SQL(" EXCEPT ").join([kept, *held]), prepare=False).fetchall()
        if unused:
            hold_spaces()  # a space that takes over deletes vectors too
            cursor.execute(forget.format(VECTORS, source.id), [[digest for (digest,) in unused]])


def _read(texts: Texts, statement: Composed, params: Sequence[Any] = ()) -> list[Any]:
    source, dataset = texts.table.source, texts.table.dataset
    return read(source, dataset, statement, params, timeout_seconds=SCAN_SECONDS)
