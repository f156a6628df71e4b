"""Puts a corpus into the index by COPY. Import it once Django is set up."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from django.db import connection
from django.db.models import OuterRef, Subquery

from bench.report import progress
from bench.search.corpus import CHUNKS_PER_DOCUMENT, FOLDERS, Corpus
from knowledge.models import Document, Status, Version
from knowledge.search.models import Listing, Space
from knowledge.search.spaces import active_space, build_index
from knowledge.search.terms import count_terms

_HEADER, _TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"


def load(corpus: Corpus) -> Space:
    """Chunk n has the id n + 1, and document n lies in the folder /f(n mod 100)."""
    chunks, width = corpus.vectors.shape
    chunk_ids = np.arange(1, chunks + 1)
    version_ids = (chunk_ids - 1) // CHUNKS_PER_DOCUMENT + 1
    space = active_space()
    progress("Loading chunks")
    documents = _load_documents(corpus)
    progress("Loading postings")
    lengths = _load_postings(corpus, version_ids).reshape(-1, CHUNKS_PER_DOCUMENT).sum(axis=1)
    progress("Loading vectors")
    halfvecs = np.zeros(chunks, [("width", ">i2"), ("unused", ">i2"), ("numbers", ">f2", width)])
    halfvecs["width"], halfvecs["numbers"] = width, corpus.vectors
    _copy(
        "search_vector",
        chunk_id=chunk_ids.astype(">i8"),
        space_id=np.full(chunks, space.id, ">i8"),
        version_id=version_ids.astype(">i8"),
        embedding=halfvecs,
    )
    space.dimensions = width
    space.save()
    Listing.objects.bulk_create(
        Listing(version_id=n + 1, scope=document.scope, chunks=CHUNKS_PER_DOCUMENT, length=length)
        for n, (document, length) in enumerate(zip(documents, lengths.tolist(), strict=True))
    )
    progress("Building the HNSW index")
    with connection.cursor() as cursor:
        # A parallel build wants more shared memory than a container may have.
        cursor.execute("SET maintenance_work_mem = '1GB'; SET max_parallel_maintenance_workers = 0")
        build_index(space.id, width)
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("CHECKPOINT")
    return space


def _load_documents(corpus: Corpus) -> list[Document]:
    documents = Document.objects.bulk_create(
        Document(scope=f"/f{n % FOLDERS}", source=f"{n}.txt")
        for n in range(len(corpus.words) // CHUNKS_PER_DOCUMENT)
    )
    Version.objects.bulk_create(
        Version(id=n + 1, document=document, number=1, status=Status.READY)
        for n, document in enumerate(documents)
    )
    version = Subquery(Version.objects.filter(document=OuterRef("pk")).values("id"))
    Document.objects.update(newest=version, serving=version)
    columns = 'id, version_id, position, text, heading, sheet, start, "end"'
    statement = f"COPY knowledge_chunk ({columns}) FROM STDIN"
    with connection.cursor() as cursor, cursor.copy(statement) as copy:
        for n, row in enumerate(corpus.words):
            text = " ".join([corpus.vocabulary[word] for word in row.tolist()])
            document, position = divmod(n, CHUNKS_PER_DOCUMENT)
            copy.write_row((n + 1, document + 1, position, text, "", "", 0, len(text)))
    return documents


def _load_postings(corpus: Corpus, version_ids: np.ndarray) -> np.ndarray:
    """Returns each chunk's length in terms."""
    term_of_word = np.array([next(iter(terms), 0) for terms in count_terms(corpus.vocabulary)])
    terms, place_of_word = np.unique(term_of_word, return_inverse=True)
    counts = (term_of_word != 0)[corpus.words]  # 0 is a stop word
    pairs = np.arange(len(corpus.words))[:, None] * len(terms) + place_of_word[corpus.words]
    distinct, frequencies = np.unique(pairs[counts], return_counts=True)
    chunk, place = np.divmod(distinct, len(terms))
    lengths = counts.sum(axis=1)
    with _without_primary_key("search_posting"):
        _copy(
            "search_posting",
            term=terms[place].astype(">i8"),
            chunk_id=(chunk + 1).astype(">i8"),
            version_id=version_ids[chunk].astype(">i8"),
            frequency=frequencies.astype(">i4"),
            length=lengths[chunk].astype(">i4"),
        )
    return lengths


@contextmanager
def _without_primary_key(table: str) -> Iterator[None]:
    with connection.cursor() as cursor:
        key = f"{table}_pkey"
        cursor.execute(
            "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = %s", [key]
        )
        (definition,) = cursor.fetchone()
        cursor.execute(f"ALTER TABLE {table} DROP CONSTRAINT {key}")
        yield
        cursor.execute(f"ALTER TABLE {table} ADD CONSTRAINT {key} {definition}")


def _copy(table: str, **columns: np.ndarray) -> None:
    """In COPY's binary format, where a row is a count of fields and then each with its size."""
    fields = [("count", np.dtype(">i2"))]
    for name, values in columns.items():
        fields += [(f"size of {name}", np.dtype(">i4")), (name, values.dtype)]
    rows = np.empty(len(next(iter(columns.values()))), fields)
    rows["count"] = len(columns)
    for name, values in columns.items():
        rows[f"size of {name}"], rows[name] = values.itemsize, values
    statement = f"COPY {table} ({', '.join(columns)}) FROM STDIN (FORMAT binary)"
    with connection.cursor() as cursor, cursor.copy(statement) as copy:
        copy.write(_HEADER)
        for start in range(0, len(rows), 10_000):
            copy.write(rows[start : start + 10_000].tobytes())
        copy.write(_TRAILER)
