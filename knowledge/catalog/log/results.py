"""What a query gave, as JSON, and the part of it that a model is shown."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from knowledge.catalog.definition.values import to_json
from knowledge.catalog.query.plan import Plan
from providers.messages import Json

PREVIEW_ROWS = 20
PREVIEW_CHARS = 24_000
PREVIEW_CELL_CHARS = 2_000


@dataclass(frozen=True)
class Result:
    schema: list[Json]
    rows: list[Json]
    has_more: bool = False  # `take` left rows out
    extra: Json = field(default_factory=dict)  # further keys of the answer

    def preview(self) -> Json:
        shown, room = [], PREVIEW_CHARS
        for row in self.rows[:PREVIEW_ROWS]:
            cut = {key: _cut(value) for key, value in row.items()}
            if (room := room - len(json.dumps(cut, ensure_ascii=False))) < 0:
                break
            shown.append(cut)
        return {"previewRows": shown, "previewTruncated": shown != self.rows}


def json_rows(plan: Plan, rows: Iterable[Sequence[Any]]) -> list[Json]:
    """From rows that have a value for each of `plan.results`."""
    fields, catalog = plan.results, plan.source.catalog
    return [
        {each.name: to_json(each, value, catalog) for each, value in zip(fields, row, strict=True)}
        for row in rows
    ]


def _cut(value: Any) -> Any:
    if isinstance(value, str) and len(value) > PREVIEW_CELL_CHARS:
        return f"{value[:PREVIEW_CELL_CHARS]}…"
    return list(map(_cut, value)) if isinstance(value, list) else value
