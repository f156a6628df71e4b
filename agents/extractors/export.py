"""Extractions as CSV or JSON Lines, a batch at a time."""

import json
from collections.abc import Iterator
from typing import Any

from django.db.models import Max

from agents.extractors.models import Extraction, ExtractionQuerySet
from core.downloads import in_batches
from core.spreadsheets import BYTE_ORDER_MARK, csv_lines

BATCH = 200
FACTS = ["document", "source", "scope", "version", "agent", "revision", "status", "error"]


def as_jsonl(extractions: ExtractionQuerySet) -> Iterator[str]:
    for batch in _batches(extractions):
        rows = (_facts(extraction) | {"output": extraction.output} for extraction in batch)
        # Escaped to ASCII, since some readers end a line at U+2028.
        yield "".join(f"{json.dumps(row)}\n" for row in rows)


def as_csv(extractions: ExtractionQuerySet) -> Iterator[str]:
    """A column for each key of any output, those of the latest contract first."""
    layouts = extractions.values("columns").annotate(latest=Max("id")).order_by("-latest")
    keys = list(dict.fromkeys(key for layout in layouts for key in layout["columns"]))
    yield BYTE_ORDER_MARK + csv_lines([[*FACTS, *(f"output.{key}" for key in keys)]])
    for batch in _batches(extractions):
        yield csv_lines(_row(extraction, keys) for extraction in batch)


def _batches(extractions: ExtractionQuerySet) -> Iterator[list[Extraction]]:
    return in_batches(extractions.with_document(), BATCH)


def _facts(extraction: Extraction) -> dict[str, Any]:
    document = extraction.version.document
    values = [
        *(str(document.id), document.source, document.scope, extraction.version.number),
        *(extraction.agent_name or None, extraction.revision, extraction.status),
        extraction.error and extraction.error["message"],
    ]
    return dict(zip(FACTS, values, strict=True))


def _row(extraction: Extraction, keys: list[str]) -> list[Any]:
    return [*_facts(extraction).values(), *map((extraction.output or {}).get, keys)]
