"""The two ways of choosing candidates. Both look only where the caller may."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.db import connection, transaction
from django.db.models import Sum
from pgvector import HalfVector

from knowledge.reach import Reach
from knowledge.scopes import prefix_below
from knowledge.search.models import Listing, Space
from knowledge.search.spaces import MAX_INDEXED_DIMENSIONS

K1, B = 1.2, 0.75  # BM25's customary constants
# Rare terms nominate chunks, up to this many postings. Commoner ones only add to their scores.
MAX_NOMINATING_POSTINGS = 10_000
NOMINEES_PER_PLACE = 3
COMMON_SHARE, COMMON_COUNT = 0.02, 100  # a term is common in a collection if it passes both
# Below this many numbers, comparing them all is about as quick as HNSW, and misses nothing.
MAX_NUMBERS_COMPARED = 4_000_000


@dataclass(frozen=True, slots=True)
class Collection:
    """What one search may find. BM25 takes its statistics from this alone."""

    scopes: tuple[str, ...]  # each folder that holds any of it
    chunks: int
    length: int

    def query(self, sql: str, **parameters: Any) -> list[Any]:
        with connection.cursor() as cursor:
            cursor.execute(sql, {"scopes": list(self.scopes), **parameters})
            return cursor.fetchall()


@dataclass(frozen=True, slots=True)
class WordMatch:
    score: float
    literal_share: float  # how much of the query's literal terms the chunk holds, from 0 to 1


def collection_within(reach: Reach) -> Collection:
    # Closed folders are taken out here, once: as SQL, a hundred cost more than the search.
    closed = tuple(map(prefix_below, reach.closed))
    asked = Listing.objects.filter(Reach(reach.scopes).as_filter())
    folders = asked.values_list("scope").annotate(Sum("chunks"), Sum("length"))
    readable = [
        folder for folder in sorted(folders) if not prefix_below(folder[0]).startswith(closed)
    ]
    scopes, chunks, lengths = zip(*readable, strict=True) if readable else ((), (), ())
    return Collection(scopes, sum(chunks), sum(lengths))


@contextmanager
def searching() -> Iterator[None]:
    """A transaction in which these queries keep their plans, whatever the statistics say."""
    settings = """
        SET LOCAL work_mem = '64MB'; SET LOCAL max_parallel_workers_per_gather = 0;
        SET LOCAL jit = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_seqscan = off;
        SET LOCAL hnsw.ef_search = 400; SET LOCAL hnsw.iterative_scan = relaxed_order;
    """
    with transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute(settings)
        yield


_VERSIONS = "SELECT version_id FROM search_listing WHERE scope = ANY(%(scopes)s::text[])"
# IS TRUE keeps the subquery from becoming a join: it is hashed once, and filters an index scan.
_WITHIN_REACH = f"(version_id IN ({_VERSIONS})) IS TRUE"

_FREQUENCIES = f"""
    SELECT asked, (SELECT count(*) FROM search_posting WHERE term = asked AND {_WITHIN_REACH})
    FROM unnest(%(terms)s::bigint[]) asked
"""
_GAIN = "weight * frequency / (frequency + %(base)s::float8 + %(slope)s::float8 * length)"
_BM25 = f"""
    WITH asked AS (
        SELECT * FROM unnest(%(terms)s::bigint[], %(weights)s::float8[], %(shares)s::float8[])
        WITH ORDINALITY AS asked(term, weight, share, rarity)
    ), nominee AS (
        SELECT chunk_id, sum({_GAIN}) AS score, sum(share) AS share
        FROM asked, LATERAL (
            SELECT chunk_id, frequency, length FROM search_posting
            WHERE term = asked.term AND {_WITHIN_REACH} OFFSET 0
        ) posting
        WHERE rarity <= %(nominating)s
        GROUP BY chunk_id ORDER BY 2 DESC, 1 LIMIT %(nominees)s
    )
    SELECT chunk_id, score + coalesce(more_score, 0), share + coalesce(more_share, 0)
    FROM nominee, LATERAL (
        SELECT sum({_GAIN}) AS more_score, sum(asked.share) AS more_share
        FROM asked, LATERAL (
            SELECT frequency, length FROM search_posting
            WHERE term = asked.term AND chunk_id = nominee.chunk_id LIMIT 1
        ) posting
        WHERE rarity > %(nominating)s
    ) common
    ORDER BY 2 DESC, 1 LIMIT %(limit)s
"""


def by_words(within: Collection, terms: Mapping[int, bool], limit: int) -> dict[int, WordMatch]:
    """The best chunks by BM25, best first."""
    holders = _holders(within, list(terms))
    if not holders or not within.length:
        return {}
    weights = {term: _rarity(count, within.chunks) for term, count in holders.items()}
    literal = sum(weights.get(term, _rarity(1, within.chunks)) for term in terms if terms[term])
    postings = nominating = 0
    for count in holders.values():
        if postings >= limit and postings + count > MAX_NOMINATING_POSTINGS:
            break
        postings, nominating = postings + count, nominating + 1
    rows = within.query(
        _BM25,
        terms=list(weights),
        weights=list(weights.values()),
        shares=[weight / literal if terms[term] else 0.0 for term, weight in weights.items()],
        base=K1 * (1 - B),
        slope=K1 * B * within.chunks / within.length,
        nominating=nominating,
        nominees=limit * NOMINEES_PER_PLACE,
        limit=limit,
    )
    return {chunk_id: WordMatch(score, share) for chunk_id, score, share in rows}


def by_meaning(within: Collection, space: Space, vector: list[float], limit: int) -> list[int]:
    """The chunks whose vectors are nearest."""
    width = len(vector)
    parameters = {"space": space.id, "vector": HalfVector(vector).to_text(), "limit": limit}
    if within.chunks * width > MAX_NUMBERS_COMPARED and width <= MAX_INDEXED_DIMENSIONS:
        walk = f"""
            SELECT chunk_id FROM search_vector WHERE space_id = %(space)s AND {_WITHIN_REACH}
            ORDER BY embedding::halfvec({width}) <=> %(vector)s::halfvec({width}) LIMIT %(limit)s
        """
        with connection.cursor() as cursor:  # stale statistics would have it sort every vector
            cursor.execute("SET LOCAL enable_sort = off")
        # The walk gives up when all that is near the query is out of reach.
        if len(rows := within.query(walk, **parameters)) == limit:
            return [chunk_id for (chunk_id,) in rows]
    scan = f"""
        SELECT chunk_id FROM ({_VERSIONS}) listed, LATERAL (
            SELECT chunk_id, space_id, embedding FROM search_vector
            WHERE version_id = listed.version_id OFFSET 0
        ) stored
        WHERE space_id = %(space)s ORDER BY embedding <=> %(vector)s::halfvec LIMIT %(limit)s
    """
    return [chunk_id for (chunk_id,) in within.query(scan, **parameters)]


def distances_to(space: Space, vector: list[float], chunk_ids: Sequence[int]) -> dict[int, float]:
    """Cosine distances, for those of the chunks that have a vector."""
    return _distances(space, chunk_ids, "%s::halfvec", [HalfVector(vector).to_text()])


def distances_among(space: Space, chosen: Sequence[int], ids: Sequence[int]) -> dict[int, float]:
    """Distances from the mean of the `chosen` chunks."""
    mean = "(SELECT avg(embedding) FROM search_vector WHERE space_id = %s AND chunk_id = ANY(%s))"
    return _distances(space, ids, mean, [space.id, list(chosen)])


def _distances(space: Space, ids: Sequence[int], point: str, values: list[Any]) -> dict[int, float]:
    with connection.cursor() as cursor:
        cursor.execute(
            f"""SELECT wanted, (SELECT embedding FROM search_vector
                                WHERE chunk_id = wanted AND space_id = %s) <=> {point}
                FROM unnest(%s::bigint[]) wanted""",
            [space.id, *values, list(ids)],
        )
        return {id: far for id, far in cursor.fetchall() if far is not None and not math.isnan(far)}


def _holders(within: Collection, terms: Sequence[int]) -> dict[int, int]:
    """How many chunks hold each term that any does, rarest first."""
    common = _common_terms(within)
    counts = {term: common[term] for term in terms if term in common}
    for term, count in within.query(_FREQUENCIES, terms=[t for t in terms if t not in counts]):
        counts[term] = count
        if count > max(COMMON_COUNT, COMMON_SHARE * within.chunks):
            common[term] = count
    return {term: counts[term] for term in sorted(terms, key=counts.__getitem__) if counts[term]}


@lru_cache(maxsize=64)
def _common_terms(within: Collection) -> dict[int, int]:
    """They are few, slow to count and often asked for: kept until the collection's size changes."""
    return {}


def _rarity(holders: int, chunks: int) -> float:
    return math.log(1 + (max(chunks - holders, 0) + 0.5) / (holders + 0.5))
