"""What a document's page shows of it: one version's chunks or text, a page at a time."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models.functions import Length, Substr
from django.http import Http404, QueryDict

from knowledge.models import Chunk, Document, Version

CHUNKS_PER_PAGE = 50
CHARACTERS_PER_PAGE = 50_000


def contents_of(document: Document, query: QueryDict) -> dict[str, Any]:
    """`?chunk=ID` opens the version and the page that have that chunk."""
    versions = document.versions.select_related("original").defer("text")
    sought = None
    if "chunk" in query:
        sought = _found(Chunk.objects.filter(version__document=document), id=query["chunk"])
        version = versions.get(id=sought.version_id)
    elif "version" in query:
        version = _found(versions, number=query["version"])
    else:
        version = _found(versions, id=document.serving_id or document.newest_id)

    chunks = Paginator(version.chunks.all(), CHUNKS_PER_PAGE)
    is_pinned = "version" in query or version.id not in (document.serving_id, document.newest_id)
    shown = {
        "version": version,
        "pinned": version.number if is_pinned else None,
        "chunk_count": chunks.count,
    }
    if query.get("show") == "text":
        return shown | _text_of(version, query.get("page"))
    if sought:  # by counting, as a replaced version keeps only the chunks that were cited
        before = version.chunks.filter(position__lt=sought.position).count()
        return shown | {"sought": sought, "page": chunks.page(before // CHUNKS_PER_PAGE + 1)}
    return shown | {"page": chunks.get_page(query.get("page"))}


def numbered_version(document: Document, number: str) -> Version:
    version: Version = _found(document.versions.defer("text"), number=number)
    return version


def _text_of(version: Version, page_number: str | None) -> dict[str, Any]:
    row = Version.objects.filter(id=version.id)
    length = row.values_list(Length("text"), flat=True).get()
    page = Paginator(range(length), CHARACTERS_PER_PAGE).get_page(page_number)
    part = Substr("text", page.start_index() or 1, CHARACTERS_PER_PAGE)
    return {"shows_text": True, "page": page, "text": row.values_list(part, flat=True).get()}


def _found(rows: Any, **lookup: object) -> Any:
    try:
        return rows.get(**lookup)
    except (ValueError, rows.model.DoesNotExist):
        raise Http404 from None
