"""Stores what a step or a run gave: in its row, or as an artifact if it is large."""

import json
from typing import Any

from django.utils import timezone

from agents.workflows.models.run import HasResult, Status, StepRun
from core.artifacts import store
from core.errors import AppError, TooLarge
from core.text import storable, storable_json

MAX_INLINE_BYTES = 64 << 10
MAX_RESULT_BYTES = 16 << 20
MAX_SHOWN_CHARS = 4000

ENDING_FIELDS = ["status", "error", "finished_at", "result_json", "artifact"]


def as_json(value: Any) -> str:
    try:
        return json.dumps(storable_json(value), ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise AppError(f"The result is not JSON: {error}.", code="result_not_json") from None


def require_room(size_bytes: int) -> None:
    if size_bytes > MAX_RESULT_BYTES:
        message = f"A result may be at most {MAX_RESULT_BYTES >> 20} MiB."
        raise TooLarge(message, code="result_too_large")


def set_result(row: HasResult, result_json: str) -> None:
    """Save the row in the same transaction."""
    content = result_json.encode()
    require_room(len(content))
    if len(content) > MAX_INLINE_BYTES:
        row.result_json, row.artifact = "null", store.keep(content)
    else:
        row.result_json, row.artifact = result_json, None


def problem_of(error: AppError) -> dict[str, str]:
    return {"code": error.code, "message": _cut(storable(error.message))}


def end_row(row: StepRun, status: Status, error: AppError | None = None) -> None:
    row.status, row.finished_at = status, timezone.now()
    row.error = problem_of(error) if error else None
    row.save(update_fields=[*ENDING_FIELDS, "skipped_because"])


def shown(value: Any) -> Any:
    """The value itself, or the beginning of its text if that is long."""
    text = as_json(value)
    if len(text) <= MAX_SHOWN_CHARS:
        return storable_json(value)
    return _cut(storable(value) if isinstance(value, str) else text)


def _cut(text: str) -> str:
    return text if len(text) <= MAX_SHOWN_CHARS else f"{text[:MAX_SHOWN_CHARS]}\n[Cut here.]"
