"""Responses that a browser saves as a file."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from typing import Any, TypeVar

from asgiref.sync import sync_to_async
from django.db.models import Model, QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from core.errors import Invalid

CSV = "text/csv; charset=utf-8"
EXPORT_FORMATS = {"csv": "text/csv", "jsonl": "application/jsonl"}

Row = TypeVar("Row", bound=Model)
Writer = Callable[[Any], Iterable[str]]


class Streamed(StreamingHttpResponse):
    async def __aiter__(self) -> AsyncIterator[bytes]:
        """Django's own reads all the content before it sends any."""
        blocks = iter(self)
        while (block := await sync_to_async(lambda: next(blocks, None))()) is not None:
            yield block


def saved_as(file_name: str, content_type: str) -> dict[str, str]:
    """The headers of a download."""
    return {
        "Content-Type": content_type,
        "Content-Disposition": str(content_disposition_header(True, file_name)),
        "Cache-Control": "private, no-cache",
    }


def export_as(rows: Any, stem: str, asked: str, *, csv: Writer, jsonl: Writer) -> Streamed:
    """In whichever of the EXPORT_FORMATS was asked for."""
    if (suffix := asked.lower()) not in EXPORT_FORMATS:
        raise Invalid("Choose csv or jsonl.", field="format")
    headers = saved_as(f"{stem}.{suffix}", f"{EXPORT_FORMATS[suffix]}; charset=utf-8")
    return Streamed((csv if suffix == "csv" else jsonl)(rows), headers=headers)


def in_batches(rows: QuerySet[Row], size: int) -> Iterator[list[Row]]:
    """By id, with a query for each, so that no cursor stays open while a client reads."""
    rest = rows = rows.order_by("pk")
    while batch := list(rest[:size]):
        yield batch
        rest = rows.filter(pk__gt=batch[-1].pk)
