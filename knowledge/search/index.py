"""What searches may find. Call these inside the transaction that has locked the document."""

from django.db import connection

from knowledge.chunking import embedded_text
from knowledge.models import Document, Version
from knowledge.search.jobs import catch_up_soon
from knowledge.search.models import Listing, Posting, Role, Vector
from knowledge.search.spaces import hold_spaces
from knowledge.search.terms import count_terms

CHUNKS_AT_ONCE = 1000


def publish(version: Version) -> None:
    """Once for a version, as it becomes ready."""
    hold_spaces()
    chunks = list(version.chunks.values_list("id", "heading", "text"))
    length = sum(
        _post(version.id, chunks[start : start + CHUNKS_AT_ONCE])
        for start in range(0, len(chunks), CHUNKS_AT_ONCE)
    )
    scope = version.document.scope
    Listing.objects.create(version=version, scope=scope, chunks=len(chunks), length=length)
    if Vector.objects.filter(version_id=version.id, space__role=Role.ACTIVE).count() < len(chunks):
        catch_up_soon()


def withdraw(version: Version) -> None:
    hold_spaces()  # before any row: a space that takes over deletes vectors too
    Listing.objects.filter(version=version).delete()
    Vector.objects.filter(version_id=version.id).delete()


def rescope(document: Document) -> None:
    Listing.objects.filter(version__document=document).update(scope=document.scope)


def _post(version_id: int, chunks: list[tuple[int, str, str]]) -> int:
    """Writes the chunks' postings, and returns how many terms they hold."""
    counts = count_terms([embedded_text(heading, text) for _, heading, text in chunks])
    lengths = [terms.total() for terms in counts]
    columns = "term, chunk_id, version_id, frequency, length"
    with (
        connection.cursor() as cursor,
        cursor.copy(f"COPY {Posting._meta.db_table} ({columns}) FROM STDIN") as copy,
    ):
        for (chunk_id, _, _), terms, length in zip(chunks, counts, lengths, strict=True):
            for term, frequency in terms.items():
                copy.write_row((term, chunk_id, version_id, frequency, length))
    return sum(lengths)
