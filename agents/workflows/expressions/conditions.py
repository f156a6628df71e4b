"""A step's `if`: one expression, with or without `{{ }}` around it or its paths."""

from agents.workflows.expressions.parsing import parse_whole
from agents.workflows.expressions.tree import Reference, Scope, references_of, value_of


def holds(condition: str | bool | None, scope: Scope) -> bool:
    """No condition always holds. Raises MissingValue or WrongValue."""
    if isinstance(condition, str):
        return bool(value_of(parse_whole(condition), scope))
    return condition is not False


def references_in_condition(condition: str | bool | None) -> list[Reference]:
    return list(references_of(parse_whole(condition))) if isinstance(condition, str) else []
