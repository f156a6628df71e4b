"""A search: candidates by words and by meaning, sought side by side, and their fusion."""

import asyncio
from dataclasses import dataclass

from core.database import database_visit
from core.errors import AppError
from core.text import storable
from knowledge.reach import Reach
from knowledge.search import candidates
from knowledge.search.candidates import Collection, WordMatch
from knowledge.search.embedder import Embedder
from knowledge.search.fusion import FEEDBACK_CHUNKS, fuse
from knowledge.search.models import Space
from knowledge.search.spaces import active_space
from knowledge.search.terms import query_terms
from providers.budget import RunBudget
from providers.calls import Note
from providers.local import is_on_disk, runs_in_process

CANDIDATES = 100  # of each kind
MAX_QUERY_CHARACTERS = 2000
MAX_QUERY_TERMS = 64
NETWORK_SECONDS = 4
LOADING_SECONDS = 60  # a process's first search reads the local model from disk

QUERY_CUT = Note("query_cut", "The query was very long, so only its start and end were searched.")


@dataclass(frozen=True, slots=True)
class Hit:
    chunk_id: int
    distance: float | None  # cosine, from 0 to 2; None if either side has no vector


@dataclass(frozen=True, slots=True)
class Found:
    hits: tuple[Hit, ...] = ()
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True, slots=True)
class Near:
    """The candidates by meaning."""

    space: Space
    vector: list[float]
    chunk_ids: list[int]


async def search(
    reach: Reach, query: str, limit: int, *, max_distance: float | None = None, budget: RunBudget
) -> Found:
    """Best first. `max_distance` drops no hit whose distance is unknown."""
    query, notes = storable(query).strip(), []
    if not query or not reach:
        return Found()
    if len(query) > MAX_QUERY_CHARACTERS:  # a question stands before or after what was pasted
        half = MAX_QUERY_CHARACTERS // 2
        query = f"{query[:half]} {query[-half:]}"
        notes.append(QUERY_CUT)
    within = await database_visit(candidates.collection_within)(reach)
    if not within.chunks:
        return Found()
    depth = max(limit, CANDIDATES)
    words, near = await asyncio.gather(
        _by_words(within, query, depth), _by_meaning(within, query, depth, budget)
    )
    if isinstance(near, Note):
        hits, notes = [Hit(chunk_id, None) for chunk_id in fuse(words)], [*notes, near]
    else:
        hits = await _fused(words, near)
    if max_distance is not None:
        hits = [hit for hit in hits if hit.distance is None or hit.distance <= max_distance]
    return Found(tuple(hits[:limit]), tuple(notes))


@database_visit
def _by_words(within: Collection, query: str, depth: int) -> dict[int, WordMatch]:
    with candidates.searching():
        return candidates.by_words(within, _bounded(query_terms(query)), depth)


async def _by_meaning(within: Collection, query: str, depth: int, budget: RunBudget) -> Near | Note:
    try:
        space, embedder = await database_visit(_active_embedder)()
        vector = await query_vector(query, embedder, budget)
    except AppError as error:
        return Note("words_only", f"The documents were searched by words only. {error}")
    return await _nearest(within, space, vector, depth)


@database_visit
def _nearest(within: Collection, space: Space, vector: list[float], depth: int) -> Near:
    with candidates.searching():
        return Near(space, vector, candidates.by_meaning(within, space, vector, depth))


@database_visit
def _fused(words: dict[int, WordMatch], near: Near) -> list[Hit]:
    pool = list({*words, *near.chunk_ids})
    with candidates.searching():
        distances = candidates.distances_to(near.space, near.vector, pool)
        order = fuse(words, distances)
        # What resembles the best matches is likely to be wanted too. Among few, it says nothing.
        if len(pool) >= CANDIDATES:
            likeness = candidates.distances_among(near.space, order[:FEEDBACK_CHUNKS], pool)
            order = fuse(words, distances, likeness)
    return [Hit(chunk_id, distances.get(chunk_id)) for chunk_id in order]


def _active_embedder() -> tuple[Space, Embedder]:
    space = active_space()
    embedder = Embedder.of(space.model, space.dimensions)
    if space.dimensions is None:
        raise AppError(f"{space} has not embedded any of them yet.")
    return space, embedder


async def query_vector(query: str, embedder: Embedder, budget: RunBudget) -> list[float]:
    embedder.require_no_recent_outage()
    endpoint = embedder.endpoint
    is_at_hand = runs_in_process(endpoint.connection) and is_on_disk(endpoint.api_name)
    seconds = LOADING_SECONDS if is_at_hand else NETWORK_SECONDS
    (vector,) = await embedder.embed([query], seconds=seconds, budget=budget)
    return vector


def _bounded(terms: dict[int, bool]) -> dict[int, bool]:
    """Literal terms first, and then those nearest to either end of the query."""
    places = {term: min(at, len(terms) - at) for at, term in enumerate(terms)}
    kept = sorted(terms, key=lambda term: (not terms[term], places[term]))[:MAX_QUERY_TERMS]
    return {term: terms[term] for term in kept}
