"""JSON and YAML from outside, parsed into plain values that are safe to walk and to store."""

import datetime
import json
import math
from collections.abc import Callable
from typing import Any, TypeVar

from django.conf import settings
from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from core.errors import Invalid, TooLarge
from core.text import storable

MAX_DEPTH = 64
MAX_YAML_BYTES = 1 << 20
TOO_DEEP = f"The body is nested more than {MAX_DEPTH} levels deep."

Shape = TypeVar("Shape", bound=BaseModel)


def parse_json(source: bytes | str, load: Callable[[bytes | str], Any] = json.loads) -> Any:
    try:
        return _PlainCopy().of(load(source))
    except RecursionError:
        raise Invalid(TOO_DEEP) from None
    except ValueError as error:
        raise Invalid(f"The body is not valid JSON: {error}.") from None


def parse_yaml(source: bytes) -> Any:
    if len(source) > MAX_YAML_BYTES:
        raise TooLarge(f"A YAML body may be at most {MAX_YAML_BYTES >> 20} MiB.")
    try:
        return _PlainCopy().of(YAML(typ="safe", pure=True).load(source))
    except RecursionError:
        raise Invalid(TOO_DEEP) from None
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        problem = ", ".join(filter(None, [error.context, error.problem]))
        raise Invalid(f"The body is not valid YAML: {problem} (line {line}).") from None
    except (YAMLError, ValueError, TypeError) as error:
        raise Invalid(f"The body is not valid YAML: {error}.") from None


def parse_as(shape: type[Shape], value: Any) -> Shape:
    """Raises Invalid, naming each key at fault."""
    if not isinstance(value, dict):
        raise Invalid("The body must be an object of keys and values.")
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        problems = [
            (key_path(problem["loc"]), _WORDING.get(problem["type"], f"{problem['msg']}."))
            for problem in error.errors()[:10]
        ]
        raise invalid_fields(problems) from None


def key_path(keys: tuple[int | str, ...]) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")


def invalid_fields(problems: list[tuple[str, str]]) -> Invalid:
    (field, first), *rest = problems
    others = [f"{name}: {reason}" if name else reason for name, reason in rest]
    return Invalid(" ".join([first, *others]).replace("Value error, ", ""), field=field or None)


_WORDING = {
    "extra_forbidden": "Unknown key.",
    "missing": "This key is required.",
    "model_type": "This must be an object of keys and values.",
}


class _PlainCopy:
    """Copies a value within the limits. It counts as it goes, since YAML aliases multiply."""

    def __init__(self) -> None:
        self.room = settings.MAX_BODY_BYTES

    def of(self, value: Any, keys: tuple[int | str, ...] = ()) -> Any:
        if len(keys) > MAX_DEPTH:
            raise Invalid(TOO_DEEP)
        self.room -= 2 + len(value) if isinstance(value, str) else 2
        if self.room < 0:
            raise TooLarge(f"The body expands past {settings.MAX_BODY_BYTES >> 20} MiB.")
        match value:
            case str():
                return storable(value)
            case dict():
                return {
                    self.of(str(key)): self.of(item, (*keys, str(key)))
                    for key, item in value.items()
                }
            case list():
                return [self.of(item, (*keys, at)) for at, item in enumerate(value)]
            case float() if not math.isfinite(value):
                problem = f"The body holds {value}, which is not a finite number."
            case None | int() | float():
                return value
            case datetime.date():
                return value.isoformat()
            case _:
                problem = (
                    f"The body holds a {type(value).__name__} value, which JSON does not have."
                )
        raise Invalid(problem, field=storable(key_path(keys)) or None)
