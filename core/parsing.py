"""JSON and YAML from outside, parsed into plain values that are safe to walk and to store."""

import datetime
import json
import math
from collections.abc import Callable
from typing import Any, TypeVar

from django.conf import settings
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAMLError
from ruamel.yaml.error import MarkedYAMLError

from core.allowance import MAX_DIGITS, TOO_DEEP, TOO_MANY_DIGITS, Allowance, Excessive
from core.errors import Invalid, TooLarge
from core.text import storable
from core.yaml_reading import loader_for

MAX_YAML_BYTES = 1 << 20
MAX_MISTAKES = 10_000

_TOO_GREAT = 10**MAX_DIGITS

Shape = TypeVar("Shape", bound=BaseModel)


def parse_json(
    source: bytes | str,
    load: Callable[[bytes | str], Any] = json.loads,
    allowance: Allowance | None = None,
) -> Any:
    """Within a request body's allowance, unless it is given another."""
    try:
        return _plain(load(source), allowance or Allowance(settings.MAX_BODY_BYTES))
    except RecursionError:
        raise Excessive(TOO_DEEP) from None
    except (json.JSONDecodeError, UnicodeError) as error:
        raise Invalid(f"The body is not valid JSON: {error}.") from None
    except ValueError:  # Python's own limit, which is higher than ours
        raise Excessive(TOO_MANY_DIGITS) from None


def parse_yaml(source: bytes) -> Any:
    if len(source) > MAX_YAML_BYTES:
        raise TooLarge(f"A YAML body may be at most {MAX_YAML_BYTES >> 20} MiB.")
    try:
        return _plain(loader_for(source).load(source), Allowance(settings.MAX_BODY_BYTES))
    except RecursionError:
        raise Excessive(TOO_DEEP) from None
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        problem = ", ".join(filter(None, [error.context, error.problem]))
        raise Invalid(f"The body is not valid YAML: {problem} (line {line}).") from None
    except (YAMLError, ValueError, TypeError) as error:
        raise Invalid(f"The body is not valid YAML: {error}.") from None
    except (LookupError, AssertionError, OverflowError):  # as for `!!bool maybe`
        raise Invalid("The body is not valid YAML: a tag or directive does not fit.") from None


def unicode_text(source: bytes) -> str:
    """A JSON or YAML body as it was written, in whichever of Unicode's encodings."""
    try:
        return source.decode(json.detect_encoding(source))
    except UnicodeDecodeError:
        raise Invalid("The body is not Unicode text.") from None


def parse_as(shape: type[Shape], value: Any) -> Shape:
    """Raises Invalid, naming each key at fault."""
    if not isinstance(value, dict):
        raise Invalid("The body must be an object of keys and values.")
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        problems = [
            (key_path(problem["loc"]), _WORDING.get(problem["type"], f"{problem['msg']}."))
            for problem in mistakes_of(error)[:10]
        ]
        raise invalid_fields(problems) from None


def mistakes_of(error: ValidationError) -> list[ErrorDetails]:
    """Raises Invalid if there are very many, since pydantic describes all or none."""
    if error.error_count() > MAX_MISTAKES:
        raise Invalid(f"The body has more than {MAX_MISTAKES:,} mistakes. Try a small part of it.")
    return error.errors()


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


def _plain(value: Any, allowance: Allowance, keys: tuple[int | str, ...] = ()) -> Any:
    allowance.take_value(len(keys))
    match value:
        case str():
            return _text(value, allowance)
        case dict():
            return {
                _text(str(key), allowance): _plain(item, allowance, (*keys, str(key)))
                for key, item in value.items()
            }
        case list():
            return [_plain(item, allowance, (*keys, at)) for at, item in enumerate(value)]
        case int() if abs(value) >= _TOO_GREAT:
            raise Excessive(TOO_MANY_DIGITS)
        case float() if not math.isfinite(value):
            problem = f"The body holds {value}, which is not a finite number."
        case None | int() | float():
            return value
        case datetime.date():
            return value.isoformat()
        case _:
            problem = f"The body holds a {type(value).__name__} value, which JSON does not have."
    raise Invalid(problem, field=storable(key_path(keys)) or None)


def _text(text: str, allowance: Allowance) -> str:
    allowance.take_text(text)
    return storable(text)
