"""The one mapping from PostgreSQL's text to values, for the block, the tools and exports."""

import json
import re
from decimal import Decimal
from typing import Any

_BOOLEAN = 16
_INTEGERS = {20, 21, 23, 26}
_FRACTIONS = {700, 701, 1700}
_JSON = {114, 3802}
_TIMESTAMPS = {1114, 1184}
_INSTANT = re.compile(r"(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.(\d+))?(?:\+00)?")
_ARRAY_TOKEN = re.compile(r'[{}]|"(?:[^"\\]|\\.)*"|[^{},]+', re.DOTALL)


def load(text: str, oid: int, element_of: dict[int, int]) -> Any:
    """What JSON has no form for, such as infinity or a day BC, stays as PostgreSQL spells it."""
    if oid == _BOOLEAN:
        return text == "t"
    if oid in _INTEGERS:
        return int(text)
    if oid in _FRACTIONS:
        return number if (number := Decimal(text)).is_finite() else text
    if oid in _TIMESTAMPS and (match := _INSTANT.fullmatch(text)):
        return f"{match[1]}T{match[2]}.{match[3] or '':0<3}Z"
    if oid in _JSON and text.count("[") + text.count("{") < 10_000:
        try:
            value = json.loads(text, parse_float=Decimal)
            as_json(value).encode()
        except (ValueError, ArithmeticError, RecursionError):  # too deep, or too long a number
            return text
        return value
    if oid in element_of and text.startswith("{"):
        return _array(text, element_of[oid])
    return text


def _array(text: str, element: int) -> Any:
    open_lists: list[list[Any]] = [[]]
    for token in _ARRAY_TOKEN.findall(text):
        if token == "{":
            open_lists.append([])
        elif token == "}":
            finished = open_lists.pop()
            open_lists[-1].append(finished)
        elif token == "NULL":
            open_lists[-1].append(None)
        else:
            bare = re.sub(r"(?s)\\(.)", r"\1", token[1:-1]) if token[0] == '"' else token
            open_lists[-1].append(load(bare, element, {}))
    return open_lists[0][0]


def as_json(value: Any) -> str:
    """Like `json.dumps`, but a Decimal is a number with all of its digits."""
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_json, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_json(k)}: {as_json(v)}" for k, v in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def as_text(cell: Any) -> str:
    return cell if isinstance(cell, str) else as_json(cell)
