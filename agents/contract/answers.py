"""Asks a model for an answer that keeps a contract, and judges the one that it gives."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

from agents.contract.schemas import check_contract, path_of
from core.errors import AppError, Invalid
from core.text import storable, storable_json
from providers.messages import Json

MAX_REPAIRS = 2
CHECK_SECONDS = 2
MAX_PROBLEMS = 8
MAX_PROBLEM_CHARS = 300

_FENCED = re.compile(r"^ *```(?:json)?(.*)``` *$", re.DOTALL | re.IGNORECASE | re.MULTILINE)


class BrokenContract(AppError):
    status = 502
    code = "invalid_output"


@dataclass(frozen=True, slots=True)
class Verdict:
    output: str = ""  # the answer as clean JSON, if it has no problems
    problems: tuple[str, ...] = ()  # each as `place: what is wrong`


def instructions_for(schema: Json) -> str:
    """Told even to a provider that enforces it, since none enforces every keyword."""
    return (
        "Give your final answer as one JSON object and nothing else. "
        f"It must be valid against this JSON Schema:\n{json.dumps(schema, ensure_ascii=False)}"
    )


def correction_for(problems: Sequence[str]) -> str:
    listed = "".join(f"- {problem}\n" for problem in problems)
    return (
        f"That answer is not valid against the schema:\n{listed}"
        "Answer again, with only the whole JSON object, corrected."
    )


def beyond_repair(problems: Sequence[str]) -> BrokenContract:
    """Names the places only: what stood there is part of an answer that nobody is to get."""
    places = ", ".join(dict.fromkeys(problem.partition(": ")[0] for problem in problems))
    return BrokenContract(f"The model's answer still broke the output contract, at {places}.")


def judge(schema: Json, text: str) -> Verdict:
    """Takes up to CHECK_SECONDS, so call it off the event loop."""
    from jsonschema.exceptions import best_match  # slow to load

    from core.json_schema.validator import timed_validator

    _require_usable(json.dumps(schema))
    try:
        value = _parse(text)
    except (ValueError, RecursionError) as error:
        return Verdict(problems=(f"$: this is not JSON ({error})",))
    validator = timed_validator({**schema, "type": "object"}, CHECK_SECONDS)
    try:
        value = _without_forced_nulls(validator, schema, value)
        errors = [best_match([e]) for e in islice(validator.iter_errors(value), MAX_PROBLEMS)]
    except RecursionError:
        return Verdict(problems=("$: this is nested too deeply",))
    except TimeoutError:
        message = f"Checking the answer took over {CHECK_SECONDS} seconds. Simplify the contract."
        raise BrokenContract(message, code="contract_too_slow") from None
    if errors:
        return Verdict(problems=tuple(f"{e.json_path}: {_brief(e.message)}" for e in errors))
    return Verdict(json.dumps(value, ensure_ascii=False))


@lru_cache(maxsize=256)
def _require_usable(schema_json: str) -> None:
    """Plain SQL can store a contract that no door would have taken."""
    try:
        check_contract(json.loads(schema_json))
    except Invalid as error:
        message = f"The agent's output contract cannot be used. {error.message}"
        raise BrokenContract(message, code="invalid_contract") from None


def _parse(text: str) -> Any:
    start = text.find("```")
    fenced = start >= 0 and _FENCED.match(text, text.rfind("\n", 0, start) + 1)
    value = storable_json(json.loads(fenced[1] if fenced else text))
    json.dumps(value, allow_nan=False)  # Python reads NaN and 1e999, which JSON cannot hold
    return value


def _without_forced_nulls(validator: Any, schema: Any, value: Any) -> Any:
    """A provider's strict mode has no optional fields, so its model writes null for one."""

    def fits(part: Any, candidate: Any) -> bool:
        return validator.evolve(schema=part).is_valid(candidate)

    if not (isinstance(schema, dict) and isinstance(value, dict | list)) or fits(schema, value):
        return value
    if "$ref" in schema:
        target = validator.schema
        for step in path_of(schema["$ref"]):
            target = target[int(step) if isinstance(target, list) else step]
        value = _without_forced_nulls(validator, target, value)
    for branch in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        if fits(branch, mended := _without_forced_nulls(validator, branch, value)):
            value = mended
            break
    if isinstance(value, list):
        return [_without_forced_nulls(validator, schema.get("items"), item) for item in value]
    parts, required = schema.get("properties", {}), schema.get("required", ())
    return {
        key: _without_forced_nulls(validator, parts.get(key), item)
        for key, item in value.items()
        if item is not None or key in required or fits(parts.get(key, True), None)
    }


def _brief(message: str) -> str:
    """A message opens with the value, however long, and ends with the rule."""
    half = MAX_PROBLEM_CHARS // 2
    return storable(message if len(message) <= 2 * half else f"{message[:half]}…{message[-half:]}")
