"""Checks that an answer passes or fails. A check that cannot be made has not scored."""

import json
import re
from itertools import islice
from typing import Any

import regex

from agents.contract.schemas import check_contract
from core.errors import Invalid
from core.json_schema.patterns import MAX_UNROLLED_CHARS, require_compilable, unrolled_length
from evals.scoring.outcome import Outcome
from evals.scoring.reference import folded
from evals.shapes import Expected, Verdict

CHECK_SECONDS = 1
MAX_PROBLEMS = 3
MAX_PROBLEM_CHARS = 300

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


def exact(expected: Expected, outcome: Outcome) -> Verdict | None:
    if expected.exact is None:
        return None
    if outcome.text.strip() == expected.exact.strip():
        return Verdict(score=1, reason="It is the exact text.")
    return Verdict(score=0, reason="It is not the exact text.")


def contains(expected: Expected, outcome: Outcome) -> Verdict | None:
    if not expected.contains:
        return None
    text = folded(outcome.text)
    if missing := [phrase for phrase in expected.contains if folded(phrase) not in text]:
        return Verdict(score=0, reason=f"It lacks “{'”, “'.join(missing)}”.", missing=missing)
    return Verdict(score=1, reason="It contains every phrase.")


def matches_regex(expected: Expected, outcome: Outcome) -> Verdict | None:
    if expected.regex is None:
        return None
    try:
        _check_regex(expected.regex)
        found = regex.search(expected.regex, outcome.text, timeout=CHECK_SECONDS, concurrent=True)
    except Invalid as error:
        return Verdict(score=None, reason=error.message)
    except TimeoutError:
        return _too_slow("regex")
    return Verdict(score=bool(found), reason=f"It {'matches' if found else 'fails'} the regex.")


def fits_json_schema(expected: Expected, outcome: Outcome) -> Verdict | None:
    if expected.json_schema is None:
        return None
    from core.json_schema.validator import timed_validator  # slow to load

    try:
        validator = timed_validator(_usable_schema(expected.json_schema), CHECK_SECONDS)
        errors = list(islice(validator.iter_errors(json_in(outcome.text)), MAX_PROBLEMS))
    except Invalid as error:
        return Verdict(score=None, reason=error.message)
    except TimeoutError:
        return _too_slow("JSON Schema")
    except (ValueError, RecursionError):
        return Verdict(score=0, reason="It is not JSON.")
    if not errors:
        return Verdict(score=1, reason="It fits the JSON Schema.")
    problems = "; ".join(f"{e.json_path}: {e.message[-MAX_PROBLEM_CHARS:]}" for e in errors)
    return Verdict(score=0, reason=f"It does not fit the JSON Schema: {problems}.")


def require_usable_checks(expected: Expected) -> None:
    """For whoever saves a case. Raises Invalid, naming the check at fault."""
    if expected.regex is not None:
        _check_regex(expected.regex)
    if expected.json_schema is not None:
        _usable_schema(expected.json_schema)


def json_in(text: str) -> Any:
    """The whole text, which may stand in one code fence. Raises ValueError."""
    fenced = _FENCED.fullmatch(text.strip())
    value = json.loads(fenced[1] if fenced else text)
    json.dumps(value, allow_nan=False)  # Python reads NaN and 1e999, which JSON cannot hold
    return value


def _check_regex(pattern: str) -> None:
    try:
        if unrolled_length(pattern) > MAX_UNROLLED_CHARS:
            raise ValueError("it repeats too much")
        require_compilable(pattern)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"This pattern cannot be used: {error}.", field="expected.regex") from None


def _usable_schema(written: dict[str, Any]) -> dict[str, Any]:
    """By the rules of a contract, but it may name itself, and require what it does not describe."""
    schema = {key: part for key, part in written.items() if key not in ("$schema", "$id")}
    try:
        check_contract({key: part for key, part in schema.items() if key != "required"})
        required = schema.get("required", [])
        if not (isinstance(required, list) and all(isinstance(name, str) for name in required)):
            raise Invalid("This must be a list of names.", field="required")
    except Invalid as error:
        raise Invalid(error.message, field="expected.json_schema") from None
    return schema


def _too_slow(check: str) -> Verdict:
    return Verdict(score=None, reason=f"The {check} took over {CHECK_SECONDS} s. Simplify it.")
