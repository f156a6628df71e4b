"""JSON Schema validation that ends on time, whatever the schema and the value."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime
from fractions import Fraction
from typing import Any

import regex
from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
from referencing import Registry

from core.json_schema.patterns import MAX_UNROLLED_CHARS, unrolled_length

Json = dict[str, Any]
Errors = Iterator[ValidationError]

_STANDARD = Draft202012Validator.VALIDATORS
_FORMATS = FormatChecker(["date", "email", "ipv4", "ipv6", "uuid"])


@_FORMATS.checks("date-time", raises=ValueError)
def _is_date_time(value: object) -> bool:
    return not isinstance(value, str) or ("T" in value and bool(datetime.fromisoformat(value)))


def timed_validator(
    schema: Json,
    seconds: float,
    dialect: Any = Draft202012Validator,
    formats: FormatChecker | None = _FORMATS,
) -> Any:
    """It raises TimeoutError once `seconds` have passed."""
    clock = _Clock(time.monotonic() + seconds)
    keywords: dict[str, Any] = {
        **dialect.VALIDATORS,
        "pattern": clock.pattern,
        "patternProperties": clock.pattern_properties,
        "additionalProperties": clock.additional_properties,
        "multipleOf": _multiple_of,
    }
    timed = {name: clock.timing(keyword) for name, keyword in keywords.items()}
    # With a registry of its own, the validator never fetches a remote $ref.
    return validators.extend(dialect, timed)(schema, registry=Registry(), format_checker=formats)


class _Clock:
    """Also has the keywords that match patterns, since the standard ones cannot be stopped."""

    def __init__(self, deadline: float) -> None:
        self._deadline = deadline

    def seconds_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return left

    def timing(self, keyword: Callable[..., Errors]) -> Callable[..., Errors]:
        def timed(*arguments: Any) -> Errors:
            self.seconds_left()
            return keyword(*arguments)

        return timed

    def matches(self, pattern: str, text: str) -> bool:
        if unrolled_length(pattern) > MAX_UNROLLED_CHARS:  # compiling has no deadline
            raise ValueError("the pattern repeats too much")
        # `concurrent` lets other threads, the event loop among them, run meanwhile.
        return bool(regex.search(pattern, text, timeout=self.seconds_left(), concurrent=True))

    def pattern(self, validator: Any, pattern: str, value: Any, schema: Json) -> Errors:
        if isinstance(value, str) and not self.matches(pattern, value):
            yield ValidationError(f"{value!r} does not match {pattern!r}")

    def pattern_properties(self, validator: Any, keyed: Json, value: Any, schema: Json) -> Errors:
        for key in value if isinstance(value, dict) else ():
            for pattern, part in keyed.items():
                if self.matches(pattern, key):
                    yield from validator.descend(value[key], part, path=key)

    def additional_properties(self, validator: Any, part: Any, value: Any, schema: Json) -> Errors:
        if isinstance(value, dict):
            patterns = schema.get("patternProperties", ())
            matched = {key: True for key in value if any(self.matches(p, key) for p in patterns)}
            known = {"properties": matched | schema.get("properties", {})}
            yield from _STANDARD["additionalProperties"](validator, part, value, known)


def _multiple_of(validator: Any, unit: float, value: Any, schema: Json) -> Errors:
    """In decimal, because 19.99 is no multiple of 0.01 in binary."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(unit)):
        yield ValidationError(f"{value!r} is not a multiple of {unit}")
