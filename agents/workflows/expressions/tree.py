"""What an expression is made of, and the value of each part."""

import json
import operator
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from core.errors import Invalid

# Holds `run`, `steps` and, in a fan-out, `item` and `index`. Any mapping within may be lazy.
Scope = Mapping[str, Any]

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class MissingValue(Invalid):
    code = "missing_value"


class WrongValue(Invalid):
    code = "wrong_value"


@dataclass(frozen=True, slots=True)
class Literal:
    value: Any


@dataclass(frozen=True, slots=True)
class Reference:
    keys: tuple[str | int, ...]
    is_optional: bool = False  # `references_of` sets it for one that stands before a `??`

    def __str__(self) -> str:
        return "".join(map(_spelled, self.keys)).removeprefix(".")

    @property
    def step(self) -> str | None:
        """The id of the step that it reads, if it reads one."""
        return str(self.keys[1]) if self.keys[0] == "steps" and len(self.keys) > 1 else None

    def read(self, scope: Scope) -> Any:
        value: Any = scope
        for depth, key in enumerate(self.keys):
            try:
                value = _below(value, key)
            except LookupError:
                raise MissingValue(self._why_missing(depth, value)) from None
        return value

    def _why_missing(self, depth: int, found: Any) -> str:
        if depth == 0:
            return f"There is no {self} here."
        lack = f"has no “{self.keys[depth]}”"
        if self.step and depth == 2 and found.get("status") == "skipped":
            lack = "was skipped. Give another value with “??”"
        elif isinstance(found, list):
            lack = f"is a list of {len(found)}"
        elif not isinstance(found, Mapping):
            lack = f"is {sort_of(found)}"
        return f"There is no {self}: {Reference(self.keys[:depth])} {lack}."


@dataclass(frozen=True, slots=True)
class Operation:
    operator: str
    operands: tuple["Expression", ...]


Expression = Literal | Reference | Operation


def value_of(expression: Expression, scope: Scope) -> Any:
    if isinstance(expression, Literal):
        return expression.value
    if isinstance(expression, Reference):
        return expression.read(scope)
    operands = expression.operands
    values = (value_of(operand, scope) for operand in operands)
    match expression.operator:
        case "??":
            for operand in operands[:-1]:
                with suppress(MissingValue):
                    if (value := value_of(operand, scope)) is not None:
                        return value
            return value_of(operands[-1], scope)
        case "list":
            return list(values)
        case "and":
            return all(values)
        case "or":
            return any(values)
        case "not":
            return not next(values)
    left, right = values
    return _compare(expression, left, right)


def references_of(expression: Expression) -> Iterator[Reference]:
    if isinstance(expression, Reference):
        yield expression
    elif isinstance(expression, Operation):
        *earlier, last = expression.operands or [Literal(None)]
        for operand in earlier:
            for found in references_of(operand):
                yield replace(found, is_optional=True) if expression.operator == "??" else found
        yield from references_of(last)


def sort_of(value: Any) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return "true or false"
        case int() | float():
            return "a number"
        case str():
            return "text"
        case list():
            return "a list"
    return "an object"


def _below(value: Any, key: str | int) -> Any:
    if isinstance(value, Mapping):
        return value[str(key)]
    if isinstance(value, list) and isinstance(key, int):
        return value[key]
    raise LookupError


def _spelled(key: str | int) -> str:
    is_word = isinstance(key, str) and key.replace("-", "_").isidentifier()
    return f".{key}" if is_word else f"[{json.dumps(key, ensure_ascii=False)}]"


def _compare(comparison: Operation, left: Any, right: Any) -> bool:
    sign, sorts = comparison.operator, (sort_of(left), sort_of(right))
    if sign in ("==", "!="):
        return _same(left, right) == (sign == "==")
    if sign in ORDERINGS and sorts in (("text", "text"), ("a number", "a number")):
        return bool(ORDERINGS[sign](left, right))
    if sign == "in" and isinstance(right, list):
        return any(_same(left, item) for item in right)
    if sign == "in" and sorts in (("text", "text"), ("text", "an object")):
        return left in right
    first, second = (
        f"{operand}, which is {sort}," if isinstance(operand, Reference) else sort
        for operand, sort in zip(comparison.operands, sorts, strict=True)
    )
    raise WrongValue(f"“{sign}” cannot compare {first} with {second.rstrip(',')}.")


def _same(left: Any, right: Any) -> bool:
    """Python alone would say that true equals 1."""
    return sort_of(left) == sort_of(right) and bool(left == right)
