"""Text from outside, made fit to store."""

import re
from typing import Any

# PostgreSQL cannot hold NUL, and half of a surrogate pair cannot be written as UTF-8.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    return _UNSTORABLE.sub("", text)


def storable_json(value: Any) -> Any:
    """The same JSON value with every string in it, keys too, made storable."""
    match value:
        case str():
            return storable(value)
        case list() | tuple():
            return [storable_json(item) for item in value]
        case dict():
            return {storable_json(key): storable_json(item) for key, item in value.items()}
    return value
