from typing import Any

from django import template
from django.utils.text import Truncator
from pydantic import ValidationError

from core.spreadsheets import as_text
from evals.models import CaseResult
from evals.results import figures
from evals.results.passing import shortfalls
from evals.scoring.summary import Scores
from evals.shapes import SCORES, Line

TITLE_CHARS = 120
EXPECTATIONS = {
    "answer": "Reference",
    "exact": "Exactly",
    "contains": "Contains",
    "regex": "Matches",
    "json_schema": "Fits",
    "tools": "Tools",
    "forbidden_tools": "Forbidden",
    "agents": "Agents",
    "sources": "Sources",
}

register = template.Library()
register.filter("tried", figures.tried_by)


@register.filter
def measure_title(measure: str) -> str:
    return figures.TITLES[measure]


@register.filter
def figure(value: float | None, measure: str) -> str:
    return figures.figure(measure, value)


@register.filter
def signed(value: float | None, measure: str) -> str:
    return figures.signed(measure, value)


@register.filter
def case_lines(result: CaseResult) -> list[Line]:
    """A case that plain SQL has spoilt fails its run, whose page must still open to say so."""
    try:
        return result.shape.lines
    except ValidationError:
        return [Line(text=as_text(result.input))]


@register.filter
def case_title(result: CaseResult) -> str:
    return result.name or Truncator(case_lines(result)[-1].text).chars(TITLE_CHARS)


@register.filter
def score_cells(scores: Scores) -> list[tuple[str, float | None, bool]]:
    """Each score that a case has, and whether it is under its mark."""
    short = shortfalls(scores)
    return [(name, scores[name], name in short) for name in SCORES if name in scores]


@register.filter
def worth_reading(verdicts: dict[str, Any]) -> list[tuple[str, Any]]:
    """The answer's verdict, and those on a route that was not taken."""
    given = [(name, verdicts[name]) for name in SCORES if name in verdicts]
    return [(name, each) for name, each in given if name == "answer" or each["score"] != 1]


@register.filter
def asked_for(expected: dict[str, Any]) -> list[tuple[str, str]]:
    """What a case expects, as titles and texts."""
    return [
        (title, (", ".join(value) or "None") if isinstance(value, list) else as_text(value))
        for key, title in EXPECTATIONS.items()
        if (value := expected.get(key)) or (value == [] and key in ("tools", "agents"))
    ]
