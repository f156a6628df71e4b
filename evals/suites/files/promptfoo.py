"""The assertions in promptfoo's `__expected` columns, as what a case expects."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from evals.suites.files.records import Cell
from evals.suites.files.values import structured, text_in

FOR_A_JUDGE = ("llm-rubric", "grade", "factuality", "model-graded-closedqa", "g-eval", "similar")
_HERE = "equals contains icontains contains-all icontains-all contains-any icontains-any regex"
_ELSEWHERE = (
    "javascript fn eval python ruby file webhook cost latency perplexity levenshtein bleu gleu"
    " meteor rouge-n classifier moderation answer-relevance context-faithfulness context-recall"
    " context-relevance contains-json contains-html contains-sql contains-xml is-html is-sql is-xml"
    " is-refusal is-valid-openai-function-call is-valid-openai-tools-call finish-reason word-count"
)
_KINDS = "|".join([*FOR_A_JUDGE, *_HERE.split(), "starts-with", "is-json", *_ELSEWHERE.split()])
_ASSERTION = re.compile(rf"(not-)?({_KINDS})(?:\([\d.]+\))?(?::(.*))?", re.DOTALL)
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def expectations_in(
    assertions: Sequence[str], variables: Mapping[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """The keys of an `Expected`, and the assertions that none of them can hold."""
    expected: dict[str, Any] = {}
    patterns, unchecked = [], []
    for assertion in assertions:
        filled = _VARIABLE.sub(lambda name: text_in(variables.get(name[1], name[0])), assertion)
        negated, kind, value = _parts(filled)
        if negated:
            key, wanted = None, None
        else:
            key, wanted = _as_key(kind, value)
        if key == "contains":
            expected.setdefault(key, []).extend(wanted)
        elif key and key not in expected:
            expected[key] = wanted
        elif pattern := _as_pattern(kind, value):
            patterns.append((negated, pattern))
        else:
            unchecked.append(assertion)
    if patterns:
        expected["regex"] = _all_of(patterns)
    return expected, unchecked


def _parts(assertion: str) -> tuple[bool, str, str]:
    """Text that names no kind is what the answer must equal."""
    if found := _ASSERTION.fullmatch(assertion):
        return bool(found[1]), found[2], (found[3] or "").strip()
    return False, "equals", assertion


def _as_key(kind: str, value: str) -> tuple[str | None, Any]:
    match kind:
        case "is-json" if isinstance(schema := structured(Cell(value or "{}")), dict):
            return "json_schema", schema
        case _ if not value:
            return None, None
        case "equals":
            return "exact", value
        case "contains" | "icontains":
            return "contains", [value]
        case "contains-all" | "icontains-all":
            return "contains", _listed(value)
    return ("answer", value) if kind in FOR_A_JUDGE else (None, None)


def _as_pattern(kind: str, value: str) -> str | None:
    literal, any_of = re.escape(value), "|".join(map(re.escape, _listed(value)))
    patterns = {
        "regex": value,
        "equals": rf"\A\s*{literal}\s*\Z",
        "starts-with": rf"\A\s*{literal}",
        "contains": literal,
        "icontains": f"(?i:{literal})",
        "contains-any": any_of,
        "icontains-any": f"(?i:{any_of})",
    }
    return patterns.get(kind) if value else None


def _listed(value: str) -> list[str]:
    return [each.strip() for each in value.split(",") if each.strip()]


def _all_of(patterns: list[tuple[bool, str]]) -> str:
    """A case has one regex, so several become lookaheads from the start of the answer."""
    if len(patterns) == 1 and not patterns[0][0]:
        return patterns[0][1]
    looks = (rf"(?{'!' if negated else '='}[\s\S]*?(?:{pattern}))" for negated, pattern in patterns)
    return r"\A" + "".join(looks)
