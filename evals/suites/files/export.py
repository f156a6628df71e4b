"""A suite's cases as JSON Lines or CSV, either of which imports again unchanged."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from core.downloads import Streamed, export_as, in_batches
from core.spreadsheets import BYTE_ORDER_MARK, cell, quoted_lines
from evals.models import Suite
from evals.scoring.reference import final_answer
from evals.shapes import Expected
from evals.suites.files.records import Cell
from evals.suites.files.values import VERBATIM, names_in, phrases_in, structured
from evals.suites.services import BATCH, COLUMNS, columns_of

CHECKS = [key for key in Expected.model_fields if key != "answer"]
HEADER = ["input", "expected", *CHECKS, "name", "metadata"]

Batch = list[dict[str, Any]]  # of cases, as they are stored


def as_jsonl(batches: Iterable[Batch]) -> Iterator[str]:
    for cases in batches:
        # Escaped to ASCII, since some readers end a line at U+2028.
        lines = (json.dumps({key: part for key, part in case.items() if part}) for case in cases)
        yield "".join(f"{line}\n" for line in lines)


def as_csv(batches: Iterable[Batch]) -> Iterator[str]:
    yield BYTE_ORDER_MARK + quoted_lines([HEADER])
    for cases in batches:
        yield quoted_lines(map(_row, cases))


def export_response(suite: Suite, asked: str) -> Streamed:
    return export_as(_batches(suite), suite.name, asked, csv=as_csv, jsonl=as_jsonl)


def _batches(suite: Suite) -> Iterator[Batch]:
    for cases in in_batches(suite.cases.only("suite", *COLUMNS), BATCH):
        yield [columns_of(case.shape) for case in cases]


def _row(case: dict[str, Any]) -> list[str]:
    expected = case["expected"]
    return [
        _cell(case["input"]),
        _reference(expected.get("answer")),
        *(_check(key, expected.get(key)) for key in CHECKS),
        _cell(case["name"] or None),
        _cell(case["metadata"] or None),
    ]


def _reference(answer: str | None) -> str:
    """One that an import would shorten, or take for more than text, goes as a whole `Expected`."""
    if answer and (final_answer(answer) != answer.strip() or not _is_only_text(answer)):
        return _cell({"answer": answer})
    return _cell(answer)


def _check(key: str, value: Any) -> str:
    if not isinstance(value, list):
        return _cell(value)
    plain, read = (
        ("; ".join(value), phrases_in) if key == "contains" else (", ".join(value), names_in)
    )
    plain = plain or "none"
    return _cell(plain if _is_only_text(plain) and read(Cell(plain)) == value else value)


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, str) and _is_only_text(value):
        return cell(value)
    written = json.dumps(value, ensure_ascii=False).replace("\xa0", r"\u00a0")
    return VERBATIM * isinstance(value, str) + written


def _is_only_text(text: str) -> bool:
    """Whether a reader of tables leaves it as it is, and an import reads no more into it."""
    is_kept = text and text == text.strip() and not {"\r", "\xa0"}.intersection(text)
    return bool(is_kept) and not text.startswith(VERBATIM) and structured(Cell(text)) == text
